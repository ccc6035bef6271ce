"""`score`, `attack`, `robustness` and `stress`: a decoder's rows of the workflow's tables."""

import warnings
from collections.abc import Sequence
from typing import Any

import pandas as pd

from bcirobust.api.keywords import as_people, checked_trials, seeds_for_seed, settings_for
from bcirobust.decoders.decoder import Decoder
from bcirobust.errors import InputError
from bcirobust.evaluation.curves import curves
from bcirobust.evaluation.imagery_curves import attacked_trials
from bcirobust.evaluation.scoring import clean, score_tables
from bcirobust.evaluation.stress import fault_scores
from bcirobust.imagery import uses
from bcirobust.imagery.decoder import ImageryDecoder
from bcirobust.progress import showing
from bcirobust.recordings.trials import Recorded
from bcirobust.registry import ATTACKS
from bcirobust.reporting.tables import faults, imagery, spellers
from bcirobust.reporting.tables import robustness as crossings
from bcirobust.reporting.tables.files import marked
from bcirobust.reporting.tables.imagery_curves import curve_tables
from bcirobust.settings import Device


def score(decoder: Decoder[Any], test: Recorded) -> pd.DataFrame:
    """How well the decoder does on clean trials.

    For a speller, these are its rows of `speller_summary`, one for each number of repeats. For
    motor imagery, it is its row of `imagery_scores`.
    """
    _check(decoder, test)
    _warn_if_seen(decoder, test)
    if isinstance(decoder, ImageryDecoder):
        return _imagery_score(decoder, test)
    return _summary(decoder, test)


def attack(
    decoder: Decoder[Any],
    train: Recorded | Sequence[Recorded],
    test: Recorded,
    *,
    device: Device = "auto",
    progress: bool = False,
    **settings: Any,
) -> pd.DataFrame:
    """Scores against the template's energy: rows of `speller_curves` or `imagery_curves`.

    Templates are crafted on `train`, which may be several people's trials, and scored on `test`.
    `settings` are the attacks' own, such as `attacks`, `budgets_db` and `steps`.
    """
    with showing(progress):
        return _attacked(decoder, train, test, device, settings)[0]


def robustness(
    decoder: Decoder[Any],
    train: Recorded | Sequence[Recorded],
    test: Recorded,
    *,
    device: Device = "auto",
    progress: bool = False,
    **settings: Any,
) -> pd.DataFrame:
    """Where the curves of `attack` cross a half and nine tenths: rows of `speller_robustness` or
    `imagery_robustness`."""
    with showing(progress):
        return _attacked(decoder, train, test, device, settings)[1]


def stress(
    decoder: Decoder[Any], test: Recorded, *, progress: bool = False, **settings: Any
) -> pd.DataFrame:
    """The decoder's scores under everyday faults: its rows of `fault_scores`.

    `settings` are `faults`, `hum_hz` and `seed`. A fault that these trials cannot carry has no
    score, and a `reason`.
    """
    _check(decoder, test)
    _warn_if_seen(decoder, test)
    labels: dict[str, Any] = {"recipe": None, "protocol": None}
    if isinstance(decoder, ImageryDecoder):
        labels = {
            "recipe": decoder.origin.recipe,
            "protocol": decoder.origin.protocol_for(test.subject),
        }
        settings = seeds_for_seed(settings)
    chosen = settings_for(
        test, settings, ["faults", "hum_hz", "seed" if test.paradigm != "imagery" else "seeds"]
    )
    if not chosen.faults:
        raise InputError("`faults` names none")
    with showing(progress):
        frame = fault_scores([(labels, decoder)], test, chosen)
    keys = {"subject": test.subject, "paradigm": test.paradigm, "decoder": decoder.name}
    return faults.typed(marked(frame, _columns(test) | keys))


def _check(decoder: Any, *parts: Recorded) -> None:
    if not isinstance(decoder, Decoder):
        raise InputError(
            f"expected a decoder from `fit` or `load`, and got {type(decoder).__name__}"
        )
    for trials in parts:
        decoder.check(checked_trials(trials))


def _warn_if_seen(decoder: Decoder[Any], test: Recorded) -> None:
    if n_seen := len(test.digests().intersection(decoder.fitted_on)):
        warnings.warn(
            f"{decoder.name} was fitted on {n_seen} of these trials, so its scores are too high",
            stacklevel=3,
        )


def _columns(trials: Recorded) -> dict[str, Any]:
    return {"dataset": trials.reading.entry.source, "simulated": trials.reading.simulated}


def _as_table(frame: pd.DataFrame, decoder: Decoder[Any], test: Recorded) -> pd.DataFrame:
    keys = {"subject": test.subject, "paradigm": test.paradigm, "victim": decoder.name}
    return spellers.typed(marked(frame.reset_index(drop=True), _columns(test) | keys))


def _summary(decoder: Any, test: Recorded) -> pd.DataFrame:
    speller = decoder.facing(test)
    frames = score_tables(clean(speller), speller)
    return spellers.summarise(*(_as_table(frame, decoder, test) for frame in frames))


def _attacked(
    decoder: Decoder[Any], train: Any, test: Any, device: Device, keywords: dict[str, Any]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The curves and their crossings."""
    people = as_people(train)
    _check(decoder, *people, test)
    _warn_if_seen(decoder, test)
    if any(own.digests() & test.digests() for own in people):
        raise InputError("a template has to be scored on other trials than it is crafted on")
    used = [key for entry in ATTACKS[test.paradigm].values() for key in entry.settings]
    if isinstance(decoder, ImageryDecoder):
        keywords = seeds_for_seed(keywords)
    else:
        used.append("attacks")
    settings = settings_for(people[0], keywords, ["budgets_db", *used])
    if not settings.budgets_db:
        raise InputError("a curve needs `budgets_db`")
    if isinstance(decoder, ImageryDecoder):
        trials = attacked_trials(decoder.on(device), people, test, settings).assign(is_test=True)
        keys = _columns(test) | _imagery_keys(decoder, test) | {"subject": test.subject}
        facts = {keys["dataset"]: {"protocols": [keys["protocol"]]}}
        by_budget, crossed = curve_tables(marked(trials, keys), facts).values()
        return by_budget, crossed
    return _speller_attacked(decoder, type(test).join(people), test, device, settings)


def _speller_attacked(
    decoder: Any, train: Any, test: Any, device: Device, settings: Any
) -> tuple[pd.DataFrame, pd.DataFrame]:
    ready = decoder.questioned(train)
    frames = curves(ready.facing(train, device), ready.facing(test, device), settings)
    table, trials = (_as_table(frame, decoder, test) for frame in frames)
    beside = crossings.with_everyone(crossings.with_clean(table, _summary(decoder, test)))
    return table, crossings.robustness(beside, trials)


def _imagery_keys(decoder: ImageryDecoder, test: Recorded) -> dict[str, Any]:
    origin = decoder.origin
    protocol = origin.protocol_for(test.subject)
    return {
        "model": decoder.name,
        "recipe": origin.recipe,
        "protocol": protocol,
        "seed": origin.seed,
    }


def _imagery_score(decoder: ImageryDecoder, test: Any) -> pd.DataFrame:
    origin, is_unknown = decoder.origin, decoder.origin.subjects is None
    taken = uses.of_a_new_person(decoder.front_end.normalise, bool(decoder.adapt_rate), is_unknown)
    trials = marked(decoder.predictions(test), _columns(test) | _imagery_keys(decoder, test))
    facts = {test.reading.entry.source: {"uses": {decoder.name: {origin.recipe: taken}}}}
    return imagery.score(trials.assign(accuracy=1.0 * (trials.label == trials.predicted)), facts)
