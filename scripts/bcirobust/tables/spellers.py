"""One paradigm's speller tables."""

from collections.abc import Mapping, Sequence

import pandas as pd

from bcirobust.tables import robustness
from bcirobust.tables.catalogue import PAPER_TABLES
from bcirobust.tables.files import EVERYONE, Part, gather, published, stacked
from bcirobust.tables.robustness import CONDITION, SPELLER, most_repeats, to_pool
from bcirobust.tables.statistics import FEWEST, at_chance, paired_tests, with_intervals

SCORES = ["user_score", "attacker_score"]
MEANS = ["user_itr", "attacker_itr", "trial_spr_db", "period_spr_db", "flash_auc", "strength"]
# The dataset and victim of each paradigm's published table.
PUBLISHED = {"p300": ("bci3_ii", "xdawn_riemann"), "ssvep": ("wang2016", "cca")}


def build(
    paradigm: str, parts: Mapping[str, Sequence[Part]], sources: Mapping[str, str]
) -> dict[str, pd.DataFrame]:
    """`sources` has each dataset's source."""
    tables = {f"speller_{kind}": _typed(gather(own)) for kind, own in parts.items() if own}
    summary = tables["speller_summary"] = summarise(
        tables["speller_scores"], tables["speller_trials"]
    )
    clean = most_repeats(summary.query("perturbation == 'none' and subject != @EVERYONE"))
    tests = [paired_tests(clean, SPELLER, "victim", "user_score")]
    if "speller_curves" in tables:
        tables |= robustness.build(tables["speller_curves"], summary)
        margin = tables["speller_robustness"].query(
            "perturbation == 'margin' and subject != @EVERYONE"
        )
        tests.append(paired_tests(most_repeats(margin), SPELLER, "victim", "spr_at_50_db"))
    paper = paper_table(paradigm, summary, sources)
    return tables | {"speller_tests": stacked(tests), PAPER_TABLES[paradigm]: paper}


def _typed(frame: pd.DataFrame) -> pd.DataFrame:
    """Columns that are null in one paradigm get the type that they have in the other."""
    types = {"repeats": "Int64", "attacker_char": "str", "typed_char": "str", "strength": float}
    return frame.astype({name: kind for name, kind in types.items() if name in frame})


def summarise(scores: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """Means over attacker characters. Intervals resample trials, or enough subjects."""
    keys = [*CONDITION, "subject"]
    means = scores.groupby(keys, dropna=False, sort=False)[
        [*MEANS, "n_trials", "n_characters"]
    ].mean()
    own = (
        with_intervals(trials, keys, SCORES)
        .merge(means.reset_index())
        .astype({"n_trials": int, "n_characters": int})
    )
    guessing = at_chance(own.user_score, own.n_trials, 1 / own.n_characters)
    own["at_chance"] = guessing & (own.perturbation == "none")
    several = to_pool(own)
    if several.empty:
        return own
    totals = {"n_trials": "sum", "n_characters": "max", "at_chance": "all"}
    pooled = (
        several.groupby(CONDITION, dropna=False, sort=False)
        .agg(dict.fromkeys(SCORES + MEANS, "mean") | totals)
        .reset_index()
    )
    many = several.groupby("dataset").subject.transform("nunique") >= FEWEST
    few = trials[trials.dataset.isin(several.dataset[~many])]
    units = stacked([several[many].assign(stratum=""), few.assign(stratum=few.subject)])
    bounds = with_intervals(units, CONDITION, SCORES, strata="stratum").drop(columns=SCORES)
    return stacked([own, pooled.merge(bounds).assign(subject=EVERYONE)])


def paper_table(paradigm: str, summary: pd.DataFrame, sources: Mapping[str, str]) -> pd.DataFrame:
    """Table I or II for the `paper` attack; on its dataset, each row above the published one."""
    theirs = published(f"zhang2020_table{1 if paradigm == 'p300' else 2}")
    keys = [
        "dataset",
        "simulated",
        "victim",
        "subject",
        *(["repeats"] if "repeats" in theirs else []),
    ]
    rows = summary[summary.subject != EVERYONE].set_index(keys)
    controls = {
        name: {
            "user_score": f"{prefix}_score",
            "user_itr": f"{prefix}_itr",
            "period_spr_db": f"{prefix}_spr_db",
        }
        for name, prefix in {
            "none": "clean",
            "gaussian": "gaussian",
            "periodic": "periodic",
        }.items()
    }
    attack = {name: name for name in (*SCORES, *MEANS[:4])}
    columns = [
        rows[rows.perturbation == name][list(names)].rename(columns=names)
        for name, names in (controls | {"paper": attack}).items()
    ]
    ours = pd.concat([c for c in columns if len(c)], axis=1).reset_index()
    ours = ours.assign(spr_db=ours.get("trial_spr_db"), values="ours")
    ours = ours.reindex(columns=[*keys, "values", *theirs.columns.difference(keys, sort=False)])
    source, victim = PUBLISHED[paradigm]
    same = ours[(ours.dataset.map(sources) == source) & (ours.victim == victim)]
    beside = same[keys].reset_index().merge(theirs).set_index("index").assign(values="published")
    return (
        pd.concat([ours, beside]).sort_index(kind="stable").reset_index(drop=True)
        if len(beside)
        else ours
    )
