"""Control decoders: how much of the class each part of the signal gives away on its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch

from bcirobust.arrays import BoolArray
from bcirobust.decoders.design import Design
from bcirobust.errors import InputError, NotRun
from bcirobust.frames import stacked
from bcirobust.imagery import regions
from bcirobust.imagery.front_end import FrontEnd
from bcirobust.imagery.groups import in_groups
from bcirobust.imagery.training import Training
from bcirobust.imagery.trials import NormalisedTrials, RecordedImagery
from bcirobust.progress import counted
from bcirobust.settings import Recipe

CONTROLS = ("all", *regions.REGIONS, "before_cue")
N_GROUPS = 4
_NETWORK = Design.named("eegnet")


@dataclass(frozen=True)
class Controls:
    people: Sequence[RecordedImagery]
    channels: Sequence[str]
    """Those that all of them have."""
    recipe: Recipe
    seed: int
    device: torch.device

    def predictions(self, protocols: Sequence[str]) -> pd.DataFrame:
        """A row for each control, protocol and scored trial; where a control cannot be run, one
        with the `reason`. Under `within`, everyone keeps all of their own channels."""
        across = [name for name in protocols if name != "within"]
        frames = [self._of_all_controls(across)] if across else []
        for subject in (
            dict.fromkeys(p.subject for p in self.people) if "within" in protocols else ()
        ):
            own = [part for part in self.people if part.subject == subject]
            frames.append(
                replace(self, people=own, channels=own[0].channels)._of_all_controls(["within"])
            )
        columns = ["control", "protocol", "subject", "is_test", "label", "predicted", "reason"]
        texts = dict.fromkeys(["subject", "label", "predicted", "reason"], "str")
        return stacked(frames).reindex(columns=columns).astype(texts | {"is_test": "boolean"})

    def _of_all_controls(self, protocols: Sequence[str]) -> pd.DataFrame:
        frames: dict[str, pd.DataFrame] = {}
        for control in counted(CONTROLS, "control"):
            try:
                if control in regions.PLACES and len(self._channels(control)) == len(self.channels):
                    frames[control] = frames["all"]
                else:
                    trials = self._seen_by(control)
                    frames[control] = stacked(self._predicted(trials, p) for p in protocols)
            except (NotRun, InputError) as reason:  # such as a window too short for the network
                frames[control] = pd.DataFrame({"protocol": protocols, "reason": str(reason)})
        return stacked(frame.assign(control=name) for name, frame in frames.items())

    def _channels(self, control: str) -> Sequence[str]:
        is_place = control in regions.PLACES
        return regions.channels_of(control, self.channels) if is_place else self.channels

    def _seen_by(self, control: str) -> NormalisedTrials:
        people = self.people
        if control == "first_second":
            people = [regions.cropped(own, regions.first_second(own)) for own in people]
        elif control == "before_cue":
            people = [regions.before_cue(own) for own in people]
        front_end = FrontEnd.of(_NETWORK, self.recipe, self._channels(control), people[0].rate)
        return front_end.pooled(people)

    def _predicted(self, trials: NormalisedTrials, protocol: str) -> pd.DataFrame:
        training = Training(_NETWORK, self.recipe, protocol != "within", self.device)
        classes, frames = np.array(trials.classes), []
        for is_training, is_scored in _splits(trials, protocol):
            network, scored = (
                training.train(trials.take(is_training), self.seed),
                trials.take(is_scored),
            )
            columns = {
                "subject": scored.subjects,
                "is_test": scored.is_test,
                "label": classes[scored.labels],
                "predicted": classes[network.decisions(scored.signals)[0]],
            }
            frames.append(pd.DataFrame(columns))
        return stacked(frames).assign(protocol=protocol)


def _splits(trials: NormalisedTrials, protocol: str) -> Iterator[tuple[BoolArray, BoolArray]]:
    """The trials that train, and those that are scored."""
    if protocol != "loso":
        yield ~trials.is_test, trials.is_test
        return
    for group in in_groups(list(dict.fromkeys(trials.subjects)), N_GROUPS):
        is_held_out = np.isin(trials.subjects, group)
        yield ~is_held_out, is_held_out
