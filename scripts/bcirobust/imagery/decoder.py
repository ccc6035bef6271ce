"""A motor-imagery decoder: its front end and its classifier."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from bcirobust.arrays import FloatArray, IntArray
from bcirobust.decoders.classifier import Classifier, TorchClassifier
from bcirobust.decoders.decoder import Decoder
from bcirobust.decoders.guard import Guard
from bcirobust.decoders.guarding import guarded
from bcirobust.errors import InputError, listed
from bcirobust.imagery.adaptation import predict_online
from bcirobust.imagery.front_end import FrontEnd
from bcirobust.imagery.training import Training
from bcirobust.imagery.trials import NormalisedTrials, RecordedImagery
from bcirobust.networks.network import Network
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.reading import Reading
from bcirobust.recordings.trials import UNNAMED
from bcirobust.registry import MODELS, NETWORKS, OUTSIDE_CLASSIFIER
from bcirobust.runtime import select_device

if TYPE_CHECKING:
    from bcirobust.recordings.recording import Recording

OUTSIDE = "outside"


@dataclass(frozen=True)
class Origin:
    """How a decoder came about, as the tables say it. A checkpoint of format 1 does not tell."""

    recipe: str = "unknown"
    seed: int | None = None
    subjects: list[str] | None = None
    """Those that we trained it on."""

    def protocol_for(self, subject: str) -> str:
        if self.subjects is None:
            return "trained"
        if subject not in self.subjects:
            return "unknown" if subject.startswith(UNNAMED) else "loso"
        return "within" if len(self.subjects) == 1 else "pooled"


@dataclass(frozen=True, repr=False)
class ImageryDecoder(Decoder[RecordedImagery]):
    front_end: FrontEnd
    classifier: Classifier
    kind: str
    """A built-in model's name, or `outside`."""
    classes: tuple[str, ...]
    origin: Origin
    adapt_rate: float = 0.0
    """Above 0, a network goes on learning from the trials that it predicts."""

    @classmethod
    def fit(cls, training: Training, trials: NormalisedTrials, recipe: str, seed: int) -> Self:
        """`trials` have been through the design's front end, and `recipe` is its name."""
        return cls.around(training.train(trials, seed), training, trials, recipe, seed)

    @classmethod
    def around(
        cls,
        classifier: Classifier,
        training: Training,
        trials: NormalisedTrials,
        recipe: str,
        seed: int,
    ) -> Self:
        design = training.design
        front_end = FrontEnd.of(design, training.recipe, trials.channels, trials.rate)
        subjects = None if design.is_trained else list(dict.fromkeys(trials.subjects.tolist()))
        kind, origin = design.built_in or OUTSIDE, Origin(recipe, seed, subjects)
        return cls(design.name, trials.reading, front_end, classifier, kind, trials.classes, origin)

    @property
    def window(self) -> list[float]:
        return self.reading.settings["window"]

    @property
    def is_outside(self) -> bool:
        return self.kind == OUTSIDE

    @property
    def can_adapt(self) -> bool:
        return isinstance(self.classifier, TorchClassifier)

    def adapting(self, rate: float) -> Self:
        if rate and not self.can_adapt:
            raise InputError(f"{self.name} is no network, so it cannot adapt")
        return replace(self, adapt_rate=rate)

    def on(self, device: str) -> Self:
        """Moves a network there, in place."""
        if isinstance(self.classifier, TorchClassifier):
            self.classifier.to(select_device(device))
        return self

    def check(self, trials: Any) -> None:
        super().check(trials)
        if not np.allclose(trials.window, self.window):
            raise InputError(
                f"{self.name} was fitted on the `window` {self.window}, and these trials have "
                f"{list(trials.window)}"
            )
        if strange := set(trials.classes) - set(self.classes):
            raise InputError(
                f"{self.name} knows the classes {listed(self.classes)}, and not "
                f"{listed(sorted(strange))}"
            )

    def inputs(self, trials: RecordedImagery) -> tuple[FloatArray, IntArray]:
        self.check(trials)
        return self.front_end(self.repaired(trials)).signals, trials.labels

    def _read(self, recordings: Iterable[Recording], entry: DatasetEntry) -> RecordedImagery:
        from bcirobust.imagery.prepare import read_for
        from bcirobust.recordings.selection import Needs

        needs = Needs(self.front_end.channels, repairs=bool(self.guard))
        return read_for(needs, self.classes, recordings, entry, self.window)

    def decisions(self, normalised: NormalisedTrials) -> tuple[IntArray, FloatArray]:
        """Each trial's place among its classes, and the probability of that."""
        if not (self.adapt_rate and isinstance(self.classifier, TorchClassifier)):
            return self.classifier.decisions(normalised.signals)
        known = replace(normalised, classes=self.classes)
        probabilities = predict_online(self.classifier, known, self.adapt_rate)
        return probabilities.argmax(axis=1), probabilities.max(axis=1)

    def measures(self, trials: RecordedImagery) -> dict[str, Any]:
        if self.guard:
            normalised = self.front_end(self.guard(trials))
        else:
            normalised = self.front_end.remembering(trials)
        predicted = np.array(self.classes)[self.decisions(normalised)[0]]
        is_right = 1.0 * (predicted == np.array(trials.classes)[trials.labels])
        return {"score": float(is_right.mean()), "by_trial": is_right.tolist()}

    def with_guard(self, people: Sequence[RecordedImagery]) -> Self:
        return guarded(self, people, self.front_end.channels, self.front_end.band)

    def _predict(self, trials: RecordedImagery) -> pd.DataFrame:
        predicted, confidence = self.decisions(self.front_end(self.repaired(trials)))
        frame = pd.DataFrame(
            {"file": trials.files, "cue_seconds": trials.cue_seconds, "session": trials.sessions}
        )
        return frame.assign(
            trial=frame.groupby("session").cumcount(),
            label=trials.named(trials.labels),
            predicted=np.array(self.classes)[predicted],
            confidence=confidence.astype(float),
        )

    def predictions(self, trials: RecordedImagery) -> pd.DataFrame:
        """With the columns of the table `imagery_predictions`."""
        frame = self.predict(trials).assign(subject=trials.subject, is_test=trials.is_test)
        columns = ["subject", "session", "trial", "is_test", "label", "predicted", "confidence"]
        return frame[columns].assign(n_classes=len(self.classes))

    def _checkpoint(self) -> dict[str, Any]:
        steps = {k: v for k, v in vars(self.front_end).items() if v not in ("", math.inf)}
        return self.classifier.checkpoint() | {
            "model": self.kind,
            "classes": self.classes,
            "channels": tuple(steps.pop("channels")),
            "preprocessing": {"window": self.window, **steps},
            "origin": vars(self.origin),
            "adapt_rate": self.adapt_rate,
        }

    @classmethod
    def restore(cls, checkpoint: Mapping[str, Any]) -> Self:
        """Format 1 has only `preprocessing` to say how its recordings were read."""
        kind, steps = checkpoint["model"], dict(checkpoint["preprocessing"])
        source = "simulated" if checkpoint["simulated"] else "recordings"
        assumed = {
            "entry": {"source": source, "paradigm": "imagery"},
            "settings": {"window": steps.pop("window")},
        }
        entry = (MODELS | {OUTSIDE: OUTSIDE_CLASSIFIER}).get(kind)
        return cls(
            checkpoint.get("name", kind),
            Reading(**checkpoint.get("reading", assumed)),
            FrontEnd(checkpoint["channels"], **steps),
            (entry.load() if entry and kind not in NETWORKS else Network).restore(checkpoint),
            kind,
            tuple(checkpoint["classes"]),
            Origin(**checkpoint.get("origin", {})),
            checkpoint.get("adapt_rate", 0.0),
            fitted_on=checkpoint.get("fitted_on", ()),
            guard=Guard.restore(checkpoint.get("guard")),
        )
