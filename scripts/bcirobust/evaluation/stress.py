"""Decoders under everyday faults, and without each of their electrodes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bcirobust.chance import at_chance, commonest_share
from bcirobust.decoders.decoder import Decoder
from bcirobust.errors import DecoderError, NotRun
from bcirobust.imagery import regions
from bcirobust.perturbations.faults import FAULTS, Lots, deadened, referenced_like
from bcirobust.progress import counted
from bcirobust.recordings.trials import Recorded
from bcirobust.settings import AnySettings

MAPPED_SECONDS = 300
"""Of test signal, for the electrodes. There is one pass through it for each."""

Labelled = Sequence[tuple[dict[str, Any], Decoder[Any]]]
"""Decoders that meet the same trials, each with the columns that tell it from the others."""


def fault_scores(decoders: Labelled, test: Recorded, settings: AnySettings) -> pd.DataFrame:
    """A row for each decoder, fault and severity."""
    lots, cleans, rows = (
        Lots.for_person(test, settings.seed, settings.hum_hz),
        _cleans(decoders, test),
        [],
    )
    for name in counted(settings.faults, "fault"):
        fault = FAULTS[name]
        for severity, size in enumerate(fault.sizes, start=1):
            try:
                found = _measured(decoders, fault.apply(test, size, lots))
            except NotRun as reason:
                found = [{"reason": f"not run: {reason}"}] * len(decoders)
            keys = {
                "fault": name,
                "severity": severity,
                "size": float(fault.stated(test, size)),
                "unit": fault.unit,
            }
            rows += _rows(decoders, keys, found, cleans)
    return _table(rows)


def electrode_scores(decoders: Labelled, test: Recorded) -> pd.DataFrame:
    """A row for each decoder and electrode, which is flat in every trial."""
    first = test.first_seconds(MAPPED_SECONDS)
    cleans, rows = _cleans(decoders, first), []
    for channel in counted(sorted(test.channels), "electrode"):
        found = _measured(decoders, _without(first, channel))
        rows += _rows(decoders, {"channel": channel}, found, cleans)
    return _table(rows)


def region_scores(decoders: Sequence[tuple[dict[str, Any], Any]], test: Any) -> pd.DataFrame:
    """A row for each imagery decoder and region, which is flat in every trial."""
    cleans, rows = _cleans(decoders, test), []
    used = [
        name for name in test.channels if any(name in d.front_end.channels for _, d in decoders)
    ]
    for region in regions.REGIONS:
        try:
            found = _measured(decoders, regions.without(region, test, used))
        except NotRun as reason:
            found = [{"reason": f"not run: {reason}"}] * len(decoders)
        rows += _rows(decoders, {"region": region}, found, cleans)
    return _table(rows).drop(columns=["flash_auc", "clean_flash_auc"], errors="ignore")


def _without(trials: Recorded, channel: str) -> Recorded:
    row = trials.channels.index(channel)
    return referenced_like(trials, trials.changed(lambda _, signal: deadened(signal, [row])))


def _cleans(decoders: Labelled, test: Recorded) -> list[dict[str, Any]]:
    is_p300 = test.paradigm == "p300"
    chance, cleans = 1 / len(test.classes) if is_p300 else commonest_share(test.labels), []
    for _, decoder in decoders:
        measures = decoder.measures(test)
        cleans.append(
            {"clean_score": measures["score"], "clean_flash_auc": measures.get("flash_auc", np.nan)}
            | {"n_trials": len(test), "chance": chance, "by_trial": measures["by_trial"]}
            | {"at_chance": bool(at_chance(measures["score"], len(test), chance))}
        )
    return cleans


def _measured(decoders: Labelled, trials: Recorded) -> list[dict[str, Any]]:
    """A decoder that raises on a faulty signal has no mistake: that is how it fares."""
    found: list[dict[str, Any]] = []
    for _, decoder in decoders:
        try:
            found.append(decoder.measures(trials))
        except DecoderError as error:
            found.append({"reason": f"stops: {str(error).partition(': ')[2]}"})
    return found


def _rows(
    decoders: Labelled,
    keys: dict[str, Any],
    found: Sequence[dict[str, Any]],
    cleans: Sequence[dict[str, Any]],
) -> list[dict[str, Any]]:
    blank = {"score": np.nan, "flash_auc": np.nan}
    return [
        labels | keys | blank | clean | {"reason": None} | own | _doubt(clean, own)
        for (labels, _), own, clean in zip(decoders, found, cleans, strict=True)
    ]


def _doubt(clean: dict[str, Any], own: dict[str, Any]) -> dict[str, float]:
    """The standard error of the loss, paired over trials."""
    losses = np.subtract(clean["by_trial"], own.get("by_trial", np.nan))
    return {"loss_se": pd.Series(losses).sem()}


def _table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    return (
        pd.DataFrame(rows).drop(columns="by_trial").astype({"reason": "str"})
        if rows
        else pd.DataFrame()
    )
