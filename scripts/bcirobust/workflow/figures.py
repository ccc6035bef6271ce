"""Which figures a study gets, what each reads, and its caption."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from bcirobust.registry import NETWORKS
from bcirobust.workflow import folds
from bcirobust.workflow.study import StudyDataset


@dataclass(frozen=True)
class Kind:
    drawing: str
    """`module:function` within `reporting.figures`; the function's name is the file's."""
    title: str
    caption: str
    tables: tuple[str, ...] = ()
    examples: Literal["none", "showcase", "all"] = "none"
    of_several: str = ""
    """What the caption adds where there are several datasets."""
    when: Callable[[StudyDataset], object] = lambda _: True

    @property
    def target(self) -> str:
        return f"bcirobust.reporting.figures.{self.drawing}"


_FAULTS = (
    Kind(
        "faults:faults",
        "What everyday faults cost",
        "Each decoder's loss under each fault at severity 1, 2 and 3, as a mean over subjects. Any "
        "dot marks a fault that the recordings cannot carry, and any cross one that stops the "
        "decoder.",
        ("fault_summary",),
        when=lambda dataset: dataset.settings.faults,
    ),
    Kind(
        "faults:electrodes",
        "Which electrode each decoder can least afford to lose",
        "The loss when one electrode is flat in every trial, over the first five minutes of test "
        "signal, as a mean over subjects. Red is a loss.",
        ("fault_electrodes",),
        when=lambda dataset: dataset.settings.faults,
    ),
)

_SPELLER = (
    Kind(
        "spellers:curves",
        "Takeover against template energy",
        "The share of trials that an attack turns into the attacker's character. It is crafted "
        "for every budget; the further right a curve falls, the weaker the template that is "
        "enough.",
        ("speller_curves", "speller_summary"),
        when=lambda dataset: dataset.settings.budgets_db,
    ),
    Kind(
        "spellers:scores",
        "Scores under noise and under attack",
        "Noise and templates have equal energy. Lines are 95 % intervals over subjects, or over "
        "trials where there are fewer than five.",
        ("speller_summary",),
    ),
    Kind(
        "spellers:keyboard",
        "Attacker score per character",
        "How often the speller types each key when the attacker wants it (Zhang et al., "
        "figures 2 and 4).",
        ("speller_scores",),
    ),
    Kind(
        "spellers:delay",
        "Scores against synchronisation delay",
        "The template comes late. Lines are means and bands are deviations over attacker "
        "characters (Zhang et al., figure 6).",
        ("speller_delays", "speller_summary"),
        when=lambda dataset: dataset.settings.delays_ms,
    ),
    Kind(
        "spellers:detector",
        "Detection against template energy",
        "A window is a round of flashes (P300) or a trial (SSVEP). The threshold comes from clean "
        "training trials; rates are measured on test trials.",
        ("speller_curves", "speller_summary"),
        when=lambda dataset: dataset.settings.budgets_db,
    ),
    Kind(
        "spellers:transfer",
        "Transfer of templates",
        "Templates crafted on one subject or victim, rescaled to the budget of another and "
        "tried on it.",
        ("speller_transfer",),
        when=lambda dataset: dataset.has_transfer,
    ),
    Kind(
        "signals:trial",
        "A trial before and after the attack",
        "The first test trial that an attack takes over (Zhang et al., figures 3a and 5a).",
        examples="showcase",
    ),
    *_FAULTS,
)

BY_DATASET = {
    "p300": (
        *_SPELLER,
        Kind(
            "signals:erp",
            "Average responses, clean and attacked",
            "Means over all test flashes, with the spectrogram and the scalp map of the difference "
            "between target and non-target (Zhang et al., figure 3b).",
            examples="showcase",
        ),
        Kind(
            "signals:timeline",
            "Flashes and templates",
            "A template starts at each flash of the attacker's row and column (Zhang et "
            "al., figure 7).",
            examples="showcase",
        ),
    ),
    "ssvep": (
        *_SPELLER,
        Kind(
            "signals:waveform",
            "The waveform against reference sinusoids",
            "The signal keeps the user's rhythm; the template carries the attacker's. The "
            "references are matched in phase and deviation (Zhang et al., figure 5b).",
            examples="showcase",
        ),
        Kind(
            "signals:spectra",
            "Spectra for all flicker frequencies",
            "Each frequency's trials meet one random attacker character (Zhang et al., figure 5c).",
            examples="all",
        ),
    ),
    "imagery": (
        Kind(
            "imagery_checks:shortcuts",
            "What each part of the signal gives away",
            "The accuracy of a control decoder that is trained on that part alone, with its 95 % "
            "interval.",
            ("imagery_shortcuts",),
            when=lambda dataset: dataset.settings.shortcuts,
        ),
        Kind(
            "imagery_checks:curves",
            "Takeover against template energy",
            "The share of trials that one fixed template for each class turns into that class. The "
            "further right a curve falls, the weaker the template that is enough.",
            ("imagery_curves",),
            when=folds.attacked,
        ),
        *_FAULTS,
        Kind(
            "imagery:calibration",
            "Accuracy against calibration trials",
            "The network trained on the other subjects is fine-tuned on a person's first trials, "
            "beside training from scratch on them. Any bands are standard errors over subjects.",
            ("imagery_calibration", "imagery_scores"),
            when=folds.calibrated,
        ),
        Kind(
            "imagery:ablation",
            "Each recipe against its base",
            "Mean change in accuracy, with 95 % intervals over five or more subjects.",
            ("imagery_ablation",),
            when=folds.has_ablation,
        ),
        Kind(
            "imagery:confusion",
            "Confusion matrices",
            "Test trials of the worst and the best subject (thesis, figures 4.9 and 4.10).",
            ("imagery_predictions", "imagery_scores"),
        ),
        Kind(
            "networks:maps_by_model",
            "Correlation maps of each model",
            "Red where more amplitude in a band raises a class's output, blue where less does "
            "(thesis, figure 4.5).",
            ("imagery_maps",),
            when=folds.explained,
        ),
        Kind(
            "networks:maps_by_subject",
            "Correlation maps of the worst and the best subject",
            "The same maps for single people (thesis, figures 4.7 and 4.8).",
            ("imagery_maps", "imagery_scores"),
            when=folds.explained,
        ),
        Kind(
            "networks:filters",
            "The first layer's filters",
            "Frequency response and spatial pattern of the four filters whose power depends most "
            "on the class (η²), for the best subject.",
            ("imagery_filters", "imagery_scores"),
            when=lambda dataset: any(
                dataset.design(fold.model).built_in in NETWORKS for fold in folds.explained(dataset)
            ),
        ),
        Kind(
            "networks:layers",
            "What each layer knows",
            "How well a cross-validated linear readout of each block's output tells the class, "
            "and the person.",
            ("imagery_probes",),
            when=folds.explained,
        ),
    ),
}

IMAGERY_OVERVIEW = (
    *(
        Kind(
            f"imagery:{metric}",
            f"{title} by model and protocol",
            f"Means over seeds and subjects; any lines are 95 % intervals "
            f"(thesis, figures {numbers}).",
            ("imagery_summary",),
            of_several="The last column is their mean, each on the scale of two classes.",
        )
        for metric, title, numbers in (
            ("accuracy", "Accuracy", "4.1 to 4.4"),
            ("precision", "Precision", "A.1 to A.6"),
            ("recall", "Recall", "A.1 to A.6"),
            ("f1", "The thesis's F1", "A.1 to A.6"),
        )
    ),
    Kind(
        "imagery:subjects",
        "Accuracy of each subject",
        "From the worst to the best, on a scale where chance is a half (thesis, figure 4.6).",
        ("imagery_scores",),
    ),
)


@dataclass(frozen=True)
class Planned:
    name: str
    """Below `figures/`, less the suffix."""
    kind: Kind
    paradigm: str
    dataset: StudyDataset | None
    simulated: bool
    n_datasets: int = 1

    @property
    def title(self) -> str:
        return f"{self.dataset.name}: {self.kind.title}" if self.dataset else self.kind.title

    @property
    def caption(self) -> str:
        note = (
            self.dataset.note if self.dataset and self.kind.drawing.startswith("networks") else ""
        )
        parts = self.kind.caption, self.kind.of_several * (self.n_datasets > 1), note
        return " ".join(filter(None, ["Simulated data." * self.simulated, *parts]))


def planned(datasets: Sequence[StudyDataset]) -> Iterator[Planned]:
    if imagery := [dataset for dataset in datasets if dataset.paradigm == "imagery"]:
        for kind in IMAGERY_OVERVIEW:
            simulated = any(dataset.simulated for dataset in imagery)
            yield Planned(
                kind.drawing.replace(":", "_"), kind, "imagery", None, simulated, len(imagery)
            )
    for dataset in datasets:
        for kind in BY_DATASET[dataset.paradigm]:
            if kind.when(dataset):
                name = f"{dataset.name}/{kind.drawing.partition(':')[2]}"
                yield Planned(name, kind, dataset.paradigm, dataset, dataset.simulated)
