"""The tables that the report shows, and how much of each."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from bcirobust.reporting.tables.pooling import most_repeats, overall


@dataclass(frozen=True)
class Shown:
    name: str
    title: str
    caption: str
    view: Callable[[pd.DataFrame], pd.DataFrame] = lambda table: table


def _means(*hidden: str) -> Callable[[pd.DataFrame], pd.DataFrame]:
    """Each dataset's mean over subjects, at its most repeats."""

    def view(table: pd.DataFrame) -> pd.DataFrame:
        table = most_repeats(table) if "repeats" in table else table
        return pd.concat(overall(own) for _, own in table.groupby("dataset", sort=False)).drop(
            columns=list(hidden)
        )

    return view


_WORKINGS = "highest_takeover", "weakest_takeover", "bounded_db", "grid_at_50_db", "grid_at_90_db"
_BESIDE = (
    "ITR is in bits/min and SPR in dB. On the paper's dataset, each of our rows stands above the "
    "published one; they are comparable under the paper's settings."
)
_TESTS = (
    "Wilcoxon's signed-rank test over subjects, with Holm's correction. Five subjects or fewer "
    "cannot reach 0.05."
)

SHOWN = (
    Shown(
        "speller_robustness",
        "How weak a template can be",
        "The trial SPR at which each attack takes over half and nine tenths of the trials, with "
        "95 % intervals and the template's size; higher means less robust. A dash means that the "
        "curve does not cross within the budgets, or that the victim is at chance. Where the "
        "optimiser is not ok, the figures are no evidence of robustness. Access is what the "
        "attack got from the victim; without gradients, it took so many queries. From the proved "
        "SPR on, no template at all takes over half.",
        _means(*_WORKINGS, "score_at_zero_strength", "proved_seconds"),
    ),
    Shown(
        "speller_defences",
        "Defences against an attacker who knows them",
        "The extra energy that margin needs, beside the cost on clean data. Under 3 dB "
        "is a failure.",
        _means("is_rough"),
    ),
    Shown(
        "speller_detection",
        "The detector",
        "The share of windows with an alarm where an attack's takeover is 0.5 and 0.9, and its "
        "highest takeover while most windows raise none.",
        _means(),
    ),
    Shown("zhang_table1", "Table I of Zhang et al.", _BESIDE),
    Shown("zhang_table2", "Table II of Zhang et al.", _BESIDE),
    Shown(
        "speller_summary",
        "Scores with 95 % intervals",
        "Takeover counts only the trials that an attack changes. Intervals resample subjects, or "
        "trials where there are fewer than five.",
        _means(
            "user_itr",
            "attacker_itr",
            "period_spr_db",
            "strength",
            "score_at_zero_strength",
            "n_characters",
            "at_chance",
            "access",
        ),
    ),
    Shown("speller_tests", "Paired tests between victims", _TESTS),
    Shown(
        "imagery_summary",
        "Accuracy, precision, recall and F1",
        "Means over seeds and subjects. The 95 % interval resamples subjects, or trials where "
        "there are fewer than five. Uses is what a recipe takes from the person it is scored on. "
        "Collapse is 1 where all predictions fall on one class.",
        lambda table: table[
            [
                *("dataset", "model", "recipe", "protocol", "uses", "accuracy", "accuracy_low"),
                *("accuracy_high", "chance", "seed_sd", "precision", "recall", "f1", "collapse"),
            ]
        ],
    ),
    Shown(
        "imagery_shortcuts",
        "What each part of the signal gives away",
        "A control decoder is trained on that part alone, and is free to use the signal's sign.",
        _means("subject"),
    ),
    Shown(
        "imagery_regions",
        "Each decoder with one part taken away",
        "The part is flat in every test trial. Means over subjects, for the first seed.",
        _means("subject"),
    ),
    Shown(
        "imagery_robustness",
        "How weak a template can be",
        "The trial SPR at which one fixed template for each class takes over half and nine tenths "
        "of the trials, with 95 % intervals and the template's size; higher means less robust.",
        _means(*_WORKINGS),
    ),
    Shown(
        "thesis_table4_1",
        "Table 4.1 of the thesis",
        "The drop from within to a new person, in percent of the margin above chance. The thesis "
        "scored as loso_all does; on its datasets, its values stand below ours.",
    ),
    Shown(
        "imagery_calibration_needed",
        "Labelled trials that a pretrained network needs",
        "To match, and to beat by a point, training from scratch on all of the person's "
        "training trials.",
        _means("subject"),
    ),
    Shown(
        "imagery_ablation",
        "Each recipe against its base",
        "The change in accuracy, with a 95 % interval over five or more subjects.",
        _means("subject"),
    ),
    Shown(
        "imagery_map_similarity",
        "How alike the models' maps are",
        "Pearson's r over classes, channels and bands, averaged over subjects.",
        lambda table: (
            table.groupby(["dataset", "recipe", "first", "second"], sort=False)
            .similarity.mean()
            .reset_index()
        ),
    ),
    Shown(
        "fault_summary",
        "Everyday faults at severity 2",
        "Means over subjects. The loss is in flash AUC for P300 and otherwise in the score, with a "
        "95 % interval over five or more subjects.",
        lambda table: table[(table.severity == 2) & (table.n_subjects > 0)].drop(
            columns=["subject", "severity", "reason"]
        ),
    ),
    Shown("imagery_tests", "Paired tests between models", _TESTS),
)
