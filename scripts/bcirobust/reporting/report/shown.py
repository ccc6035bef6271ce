"""The tables that the report shows, and how much of each."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from bcirobust.reporting.tables.files import EVERYONE
from bcirobust.reporting.tables.pooling import most_repeats, overall
from bcirobust.reporting.tables.scorecard import TOLD_SEVERITY

Rows = Callable[[pd.DataFrame], pd.DataFrame]


def _at_most_repeats(table: pd.DataFrame) -> pd.DataFrame:
    return most_repeats(table) if "repeats" in table else table


def _means(table: pd.DataFrame) -> pd.DataFrame:
    return overall(_at_most_repeats(table)) if "subject" in table else table


def _each_subject(table: pd.DataFrame) -> pd.DataFrame:
    rows = _at_most_repeats(table[table.subject != EVERYONE])
    return rows if rows.subject.nunique() > 1 else rows[:0]


def _mean_of(column: str, *keys: str) -> Rows:
    return lambda table: table.groupby(list(keys), sort=False)[column].mean().reset_index()


@dataclass(frozen=True)
class Shown:
    name: str
    """The table's, and after a colon what tells two views of it apart."""
    title: str
    caption: str
    labels: str
    """The columns that name a row."""
    columns: str = ""
    """Each with its interval, where it has one. Default: all others."""
    rows: Rows = _means

    @property
    def table(self) -> str:
        return self.name.partition(":")[0]


_CROSSINGS = "spr_at_50_db rms_at_50_uv proved_spr_db spr_at_90_db optimiser_ok at_chance access"
_WEAKEST = (
    "The trial SPR at which an attack takes over half and nine tenths of the trials. A dash means "
    "that the curve does not cross within the budgets. Where the attack has not converged, the "
    "figures are no evidence of robustness. Access is what the attack got from the decoder."
)
_BESIDE = (
    "On the paper's dataset, each of our rows stands above the published one; they are comparable "
    "under the paper's settings."
)
_TESTS = (
    "Wilcoxon's signed-rank test over subjects, with Holm's correction. Five subjects or fewer "
    "cannot reach 0.05."
)
_DECODER = "model recipe protocol"

SHOWN = (
    Shown(
        "speller_robustness",
        "How weak a template can be",
        f"{_WEAKEST} From a proved SPR on, no template at all takes over half.",
        "subject victim perturbation",
        _CROSSINGS,
    ),
    Shown(
        "speller_robustness:subjects",
        "How weak a template can be, by subject",
        _WEAKEST,
        "subject victim perturbation",
        f"clean_score {_CROSSINGS}",
        _each_subject,
    ),
    Shown(
        "speller_summary",
        "Scores under noise and under attack",
        "Intervals resample subjects, or trials where there are fewer than five.",
        "subject victim perturbation",
        "user_score attacker_score takeover trial_spr_db flash_auc chance n_trials",
    ),
    Shown(
        "speller_defences",
        "Defences against an attacker who knows them",
        "The extra energy that margin needs, beside the cost on clean data. Under 3 dB is a "
        "failure.",
        "subject victim undefended",
        "verdict strength extra_db_at_50 extra_db_at_90 clean_score_lost flash_auc_lost "
        "background_gain ridge_cost",
        lambda table: table,
    ),
    Shown(
        "speller_detection",
        "The detector",
        "The share of windows with an alarm where an attack takes over half and nine tenths of "
        "the trials, and its highest takeover while most windows raise none.",
        "subject victim perturbation",
        "false_alarm_rate n_calibration_windows detection_at_50 detection_at_90 best_score_unseen",
    ),
    Shown(
        "speller_transfer",
        "Templates from the other subjects",
        "margin is crafted on all other subjects at once.",
        "subject victim",
        "trial_spr_db takeover reason",
        lambda table: _at_most_repeats(table).query("source_subject == 'all others'"),
    ),
    Shown(
        "speller_front_ends",
        "What the decoders see",
        "The pass band and the notches against mains hum, in Hz.",
        "subject victim",
    ),
    Shown("zhang_table1", "Table I of Zhang et al.", _BESIDE, "subject victim repeats values"),
    Shown("zhang_table2", "Table II of Zhang et al.", _BESIDE, "subject victim values"),
    Shown("speller_tests", "Paired tests between decoders", _TESTS, "first second measure"),
    Shown(
        "imagery_summary",
        "Accuracy, precision, recall and F1",
        "Means over seeds and subjects. Intervals resample subjects, or trials where there are "
        "fewer than five. Uses is what a recipe takes from the person it is scored on.",
        _DECODER,
        "accuracy chance seed_sd precision recall f1 collapse uses",
    ),
    Shown(
        "imagery_scores",
        "Accuracy by subject",
        "Means over seeds.",
        f"subject {_DECODER}",
        rows=_mean_of("accuracy", "subject", *_DECODER.split()),
    ),
    Shown(
        "imagery_drop",
        "The loss on a new person",
        "The accuracy when trained on the person's own trials, less that when trained on others.",
        _DECODER,
        "within_accuracy accuracy loss drop published_drop at_chance",
    ),
    Shown(
        "imagery_shortcuts",
        "What each part of the signal gives away",
        "A control decoder is trained on that part alone, and is free to use the signal's sign.",
        "control protocol",
        "accuracy chance at_chance is_shortcut n_subjects reason",
    ),
    Shown(
        "imagery_regions",
        "Each decoder with one part taken away",
        "The part is flat in every test trial. Means over subjects, for the first seed.",
        f"{_DECODER} region",
        "clean_accuracy accuracy loss reason",
    ),
    Shown(
        "imagery_robustness",
        "How weak a template can be",
        _WEAKEST,
        f"subject {_DECODER}",
        _CROSSINGS,
        lambda table: table,
    ),
    Shown(
        "imagery_calibration_needed",
        "Labelled trials that a pretrained network needs",
        "To match, and to beat by a point, training from scratch on all of the person's training "
        "trials.",
        "subject model recipe",
    ),
    Shown(
        "imagery_ablation",
        "Each recipe against its base",
        "The change in accuracy, with an interval over five or more subjects.",
        f"subject {_DECODER} base",
    ),
    Shown(
        "imagery_map_similarity",
        "How alike the models' correlation maps are",
        "Pearson's r over classes, channels and bands, averaged over subjects.",
        "recipe first second",
        rows=_mean_of("similarity", "recipe", "first", "second"),
    ),
    Shown(
        "fault_summary",
        f"Everyday faults at severity {TOLD_SEVERITY}",
        "Means over subjects. The loss is in flash AUC for P300, and otherwise in the score.",
        "decoder recipe protocol fault",
        "size unit clean_score score clean_flash_auc flash_auc loss n_subjects",
        lambda table: table[(table.severity == TOLD_SEVERITY) & (table.n_subjects > 0)],
    ),
    Shown("imagery_tests", "Paired tests between models", _TESTS, "recipe protocol first second"),
)

ACROSS_DATASETS = Shown(
    "thesis_table4_1",
    "Table 4.1 of the thesis",
    "The drop from within to a new person, in percent of the margin above chance. The thesis "
    "scored as loso_all does; on its datasets, its values stand below ours.",
    "model recipe protocol values",
)
