"""The config's schema. Defaults are in `config.yaml`; `docs/configuration.md` explains each key."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from bcirobust.fields import (
    Band,
    Count,
    Decibels,
    Distinct,
    NonNegative,
    Number,
    Positive,
    Section,
    Share,
    Some,
    Text,
    Whole,
    Window,
)


class Speller(Section):
    victims: Some[str]
    attacks: Some[str]
    band: Band
    trim_band: bool
    mains: Literal["auto", "none", 50, 60]
    steps: Count
    noise_runs: Count
    budgets_db: Distinct[Decibels]
    delays_ms: Distinct[Annotated[NonNegative, Field(le=1000)]]
    transfer: bool
    defence_cost: Share
    false_alarms: Annotated[Number, Field(gt=0, lt=1)]


class P300(Speller):
    filter: Literal["zero_phase", "causal", "none"]
    epoch: Annotated[Number, Field(ge=0.2, le=3)]
    repeats: Some[Count]
    epsilon: Positive
    xdawn_filters: Count
    template_seconds: Annotated[Number, Field(ge=0.05, le=3)]


class Ssvep(Speller):
    window: Window
    calibration_blocks: Count
    harmonics: Annotated[Count, Field(le=10)]
    spr_db: Decibels

    @model_validator(mode="after")
    def _window_fits(self) -> Self:
        seconds = self.window[1] - self.window[0]
        if self.window[0] < 0 or not 0.2 <= seconds <= 6:
            raise ValueError("`window` should start after the flicker does, and last 0.2 to 6 s")
        if max(self.delays_ms, default=0) >= 1000 * seconds:
            raise ValueError("`delays_ms` should be shorter than the `window`")
        return self


class NetworkSettings(Section):
    learning_rate: Positive
    weight_decay: NonNegative
    arguments: dict[str, Any]


class Recipe(Section):
    base: str | None = None
    rate: Positive
    band: Band
    normalise: Literal["moving", "aligned", "scaled"]
    dense: bool
    epochs_within: Count
    epochs_across: Count
    min_steps: Whole
    batch_size: Annotated[Whole, Field(ge=2)]
    warmup: Share
    label_smoothing: Share
    balance: NonNegative
    recombine: Share
    mirror: bool
    flip: bool
    stretch: Annotated[Number, Field(ge=0, le=0.5)]
    networks: dict[str, NetworkSettings]
    finetune_steps: Count
    finetune_rate: Positive
    adapt_rate: NonNegative

    @model_validator(mode="after")
    def _band_fits(self) -> Self:
        if self.band[1] >= self.rate / 2:
            raise ValueError("`band` should end below half the `rate`")
        return self


class Imagery(Section):
    models: Some[str]
    recipes: Some[str]
    protocols: Some[Literal["within", "pooled", "loso", "loso_all"]]
    seeds: Some[Whole]
    stack_seeds: bool
    window: Annotated[Window | Literal["auto"], Field(union_mode="left_to_right")]
    explain: Distinct[str]
    calibrate: Distinct[str]
    calibration_trials: Distinct[Annotated[Whole, Field(ge=2)]]
    recipe_settings: dict[str, Recipe]


class Downloads(Section):
    attempts: Count
    urls: dict[str, str]
    sha256: dict[str, Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$")]]


class Settings(Section):
    cache: Text
    device: Literal["auto", "cpu", "cuda"]
    seed: Whole
    downloads: Downloads
    p300: P300
    ssvep: Ssvep
    imagery: Imagery
