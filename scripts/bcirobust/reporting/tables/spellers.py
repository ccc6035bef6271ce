"""One paradigm's speller tables."""

from collections.abc import Mapping, Sequence

import pandas as pd

from bcirobust import access
from bcirobust.evaluation.statistics import paired_tests, with_intervals
from bcirobust.frames import stacked
from bcirobust.reporting.tables.defences import defences
from bcirobust.reporting.tables.files import EVERYONE, Part, gather, published
from bcirobust.reporting.tables.names import FAULT_PARTS, PAPER_TABLES
from bcirobust.reporting.tables.pooling import CONDITION, SPELLER, most_repeats, to_pool
from bcirobust.reporting.tables.robustness import detection, robustness, with_clean, with_everyone

SCORES = ["user_score", "attacker_score", "takeover"]
MEANS = ["user_itr", "attacker_itr", "trial_spr_db", "period_spr_db", "flash_auc", "strength"]
MEANS += ["score_at_zero_strength", "longest_delay_ms"]
# The dataset and victim of each paradigm's published table.
PUBLISHED = {"p300": ("bci3_ii", "xdawn_riemann"), "ssvep": ("wang2016", "cca")}


def build(
    paradigm: str,
    parts: Mapping[str, Sequence[Part]],
    sources: Mapping[str, str],
    defended: Mapping[str, Sequence[str]],
) -> dict[str, pd.DataFrame]:
    """`sources` has each dataset's source, and `defended` each defence's undefended victims."""
    tables = {
        f"speller_{kind}": typed(gather(own))
        for kind, own in parts.items()
        if own and kind not in FAULT_PARTS
    }
    if not tables:
        return {}
    if "speller_transfer" in tables:
        tables["speller_transfer"] = _between_those_left(tables["speller_transfer"])
    tables |= derived(tables, defended)
    return tables | {
        PAPER_TABLES[paradigm]: paper_table(paradigm, tables["speller_summary"], sources)
    }


def _between_those_left(transfer: pd.DataFrame) -> pd.DataFrame:
    """A victim that has failed is no source of templates either."""
    targets = pd.MultiIndex.from_frame(transfer[["dataset", "victim"]])
    return transfer[pd.MultiIndex.from_frame(transfer[["dataset", "source_victim"]]).isin(targets)]


def derived(
    tables: Mapping[str, pd.DataFrame], defended: Mapping[str, Sequence[str]]
) -> dict[str, pd.DataFrame]:
    """The tables that follow from the jobs' own."""
    summary = summarise(tables["speller_scores"], tables["speller_trials"])
    clean = most_repeats(summary.query("perturbation == 'none' and subject != @EVERYONE"))
    tests = paired_tests(clean, SPELLER, "victim", "user_score")
    if "speller_curves" not in tables:
        return {"speller_summary": summary, "speller_tests": tests}
    curves = with_everyone(with_clean(tables["speller_curves"], summary))
    crossings = robustness(curves, tables["speller_curve_trials"])
    margin = most_repeats(crossings).query("perturbation == 'margin' and subject != @EVERYONE")
    margin = margin[margin.optimiser_ok & ~margin.access.isin(access.WEAK)]
    # A curve that does not cross counts with the end of the budgets, which understates a
    # difference.
    ranked = paired_tests(
        margin.assign(spr_at_50_db=margin.bounded_db), SPELLER, "victim", "spr_at_50_db"
    )
    return {
        "speller_summary": summary,
        "speller_robustness": crossings,
        "speller_defences": defences(most_repeats(crossings), defended),
        "speller_detection": detection(most_repeats(curves)),
        "speller_tests": stacked([tests, ranked]),
    }


def typed(frame: pd.DataFrame) -> pd.DataFrame:
    """Columns that are null in one paradigm get the type that they have in the other."""
    types = {"repeats": "Int64", "attacker_char": "str", "typed_char": "str", "strength": float}
    return frame.astype({name: kind for name, kind in types.items() if name in frame})


def summarise(scores: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """Means over attacker characters. Intervals resample trials, or enough subjects."""
    keys, means = [*CONDITION, "subject"], dict.fromkeys([*MEANS, "chance"], "mean")
    facts = means | {"n_characters": "max", "at_chance": "all", "access": access.least}
    by_subject = scores.groupby(keys, dropna=False, sort=False).agg(facts | {"n_trials": "max"})
    own = with_intervals(trials, keys, SCORES).merge(by_subject.reset_index())
    if (several := to_pool(own)).empty:
        return own
    pooled = several.groupby(CONDITION, dropna=False, sort=False).agg(facts | {"n_trials": "sum"})
    bounds = with_intervals(trials.merge(several[keys]), CONDITION, SCORES, pooled=True)
    return stacked([own, bounds.merge(pooled.reset_index()).assign(subject=EVERYONE)])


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
    attack = {name: name for name in (*SCORES[:2], *MEANS[:4])}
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
