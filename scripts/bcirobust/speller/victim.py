"""The part of a speller's decoder that comes after its front end, and that an attack meets."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from bcirobust.access import GRADIENTS
from bcirobust.arrays import FloatArray
from bcirobust.errors import InputError
from bcirobust.speller.trials import SpellerTrials
from bcirobust.storage import field_values


@dataclass(frozen=True)
class Victim:
    """A fitted map from windows to scores. Its fields are tensors and plain values.

    It is split at its first non-linear step. Since `encode` is linear, signals and templates go
    through it once each, and only `decide` runs on their many sums.
    """

    strength: float | None = field(default=None, kw_only=True)
    """Of a defence, as chosen on the training trials."""
    fit_settings: dict[str, Any] = field(default_factory=dict, kw_only=True, compare=False)
    access: str = field(default=GRADIENTS, kw_only=True)
    """What an attacker gets from it."""
    mean_slope: Tensor | None = field(default=None, kw_only=True)
    """Of a P300 victim without gradients: the estimate that `questioned` makes."""
    softening: float = field(default=1.0, kw_only=True)
    """What an attack divides P300 logits by, where they are so large that votes have no slope."""
    linear: dict[str, Any] | None = field(default=None, kw_only=True, compare=False)
    """Of a P300 victim whose logit is a linear function of the epoch: its `linear_form`."""

    @classmethod
    def fitted(cls, trials: SpellerTrials, **settings: Any) -> Self:
        """`fit`, checked, and remembering its settings for `refitted`."""
        victim = replace(cls.fit(trials, **settings), fit_settings=settings)
        victim.check(trials)
        return victim

    def refitted(self, trials: SpellerTrials) -> Self:
        return self.fitted(trials, **self.fit_settings)

    def questioned(self, trials: SpellerTrials) -> Self:
        """With what all attacks need to learn by queries, where it has no gradients."""
        return self

    def at_zero_strength(self) -> Self | None:
        """Of a defence that has a part which its strength does not turn off: that part alone."""
        return None

    @property
    def n_queries(self) -> int:
        """How many windows it has been asked about for want of gradients."""
        return 0

    @torch.no_grad()
    def check(self, trials: SpellerTrials) -> None:
        """An `encode` that is not linear would give wrong attacked scores, with no other sign."""
        generator = torch.Generator().manual_seed(0)
        first, second = torch.randn(
            2, 3, len(trials.channels), trials.window_samples, generator=generator
        )
        whole = self.encode(first - 3 * second)
        parts = self.encode(first) - 3 * torch.cat([self.encode(one) for one in second.split(1)])
        has_offset = self.encode(0 * first).norm() > 1e-6 * whole.norm()
        if has_offset or not (whole - parts).norm() <= 1e-3 * whole.norm():
            raise InputError(
                f"{type(self).__name__}.encode is not linear, or has an offset or bias. Signals "
                "and templates pass through it separately, so move those steps into `decide`"
            )
        if not self.decide(whole).isfinite().all():
            raise InputError(f"{type(self).__name__}.decide gives scores that are not finite")

    @classmethod
    def fit(cls, trials: Any, /, *_: Any, **settings: Any) -> Self:
        raise NotImplementedError

    def encode(self, windows: Tensor) -> Tensor:
        """A linear map, with no offset, from (batch, channels, samples) to (batch, ...).

        A window is a flash's epoch (P300) or a band-passed trial (SSVEP).
        """
        return windows

    def decide(self, encoded: Tensor) -> Tensor:
        """Target logits (batch,) for P300; character scores (batch, characters) for SSVEP."""
        raise NotImplementedError

    def decide_sums(self, windows: Tensor, templates: Tensor) -> Tensor:
        """(windows, templates, ...): `decide` on every sum of two encoded signals."""
        return on_sums(self.decide, windows, templates)

    def choose(self, encoded: Tensor) -> Tensor:
        """The character (batch,) that an SSVEP victim types."""
        return self.decide(encoded).argmax(-1)

    def __call__(self, windows: Tensor) -> Tensor:
        return self.decide(self.encode(windows))

    def to(self, *where: Any) -> Self:
        """On another device, or at another precision."""
        tensors = {n: v for n, v in field_values(self).items() if isinstance(v, Tensor)}
        moved: dict[str, Any] = {name: tensor.to(*where) for name, tensor in tensors.items()}
        return replace(self, **moved)

    def as_given(self, windows: FloatArray) -> FloatArray:
        """The windows as the code inside it gets them."""
        return windows

    def stored(self) -> dict[str, Any]:
        return field_values(self)

    @classmethod
    def restore(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**stored)


def on_sums(ask: Callable[[Tensor], Tensor], windows: Tensor, templates: Tensor) -> Tensor:
    answers = ask((windows[:, None] + templates).flatten(0, 1))
    return answers.unflatten(0, (len(windows), len(templates)))


def tensor(values: Any) -> Tensor:
    return torch.tensor(np.ascontiguousarray(values), dtype=torch.float32)


def validation_splits[Trials: SpellerTrials](
    trials: Trials, n_splits: int
) -> Iterator[tuple[Trials, Trials]]:
    """Training and validation trials, the latter consecutive, starting with the last ones."""
    if len(trials) < 2:
        raise InputError("too few training characters to validate a defence or the detector on")
    indices = np.arange(len(trials))
    for held_out in np.array_split(indices, min(n_splits, len(trials)))[::-1]:
        yield trials.take(np.setdiff1d(indices, held_out)), trials.take(held_out)
