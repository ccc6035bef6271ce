"""What only all of a dataset's subjects together can show."""

from collections.abc import Mapping, Sequence
from typing import Any

from bcirobust.errors import InputError, listed
from bcirobust.imagery.mirror import why_not
from bcirobust.recordings.labels import same_label
from bcirobust.recordings.signatures import Signatures, check_distinct


def audit(
    dataset: str,
    receipts: Sequence[Mapping[str, Any]],
    signatures: Sequence[Signatures],
    named: Mapping[str, Sequence[str]],
    trains_across: bool,
    mirrors: bool = False,
) -> dict[str, Any]:
    """The subjects' receipts, the channels that they share, and notes.

    `named` has the `sessions` and `runs` that the user named for testing. `trains_across` says
    whether some decoder is trained on several subjects, and `mirrors` whether a recipe asks for
    mirrored trials.
    """
    for level, names in named.items():
        present = [label for receipt in receipts for label in receipt[level]]
        if unknown := [n for n in names if not any(same_label(n, label) for label in present)]:
            raise InputError(
                f"{dataset}: `test_{level}` names {listed(unknown)}, which no subject has; there "
                f"are: {listed(filter(None, present))}"
            )
    if len(signatures) > 1:
        check_distinct(signatures)
    owned = {receipt["subject"]: set(receipt["channels"]) for receipt in receipts}
    shared, notes = set.intersection(*owned.values()), []
    lost = sorted(set.union(*owned.values()) - shared) if trains_across else []
    if lost:
        lacking = listed(
            f"{name} (subject {listed(s for s, own in owned.items() if name not in own)})"
            for name in lost
        )
        if not shared:
            raise InputError(f"{dataset}: its subjects share no channel. Missing are {lacking}")
        notes.append(
            f"Training across subjects uses the {len(shared)} channels that all of them have, "
            f"which leaves out {lacking}."
        )
    if mirrors:
        notes += _unmirrored(receipts, sorted(shared) if trains_across else None)
    channels = [name for name in receipts[0]["channels"] if name in shared]
    return {"receipts": list(receipts), "channels": channels, "unshared": lost, "notes": notes}


def _unmirrored(receipts: Sequence[Mapping[str, Any]], shared: Sequence[str] | None) -> list[str]:
    classes = sorted({count["label"] for receipt in receipts for count in receipt["counts"]})
    montages = {f"subject {receipt['subject']}": receipt["channels"] for receipt in receipts}
    montages |= {"training across subjects": shared} if shared else {}
    reasons = {name: why_not(channels, classes) for name, channels in montages.items()}
    return [
        "Trials are not mirrored for "
        f"{listed(name for name in reasons if reasons[name] == reason)}: {reason}."
        for reason in dict.fromkeys(filter(None, reasons.values()))
    ]
