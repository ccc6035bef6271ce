"""The config's schema. Defaults are in `config.yaml`; `docs/configuration.md` explains each key."""

from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

from bcirobust.config.dataset import MAX_CHANNELS, MAX_CHARACTERS

Item = TypeVar("Item")


def _text(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("YAML reads this as a truth value; put it in quotes")
    return str(value) if isinstance(value, int | float) else value


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number, not a truth value")
    return value


def _distinct(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise ValueError("lists a value twice")
    return values


def _rising(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] >= pair[1]:
        raise ValueError("the first value should be below the second")
    return pair


Text = Annotated[str, BeforeValidator(_text)]
Number = Annotated[float, BeforeValidator(_number), Field(allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Share = Annotated[Number, Field(ge=0, le=1)]
Whole = Annotated[int, BeforeValidator(_number), Field(ge=0, lt=2**32)]
Count = Annotated[Whole, Field(ge=1)]
Decibels = Annotated[Number, Field(ge=-20, le=100)]
Distinct = Annotated[list[Item], AfterValidator(_distinct)]
Some = Annotated[Distinct[Item], Field(min_length=1)]
Band = Annotated[tuple[Positive, Positive], AfterValidator(_rising)]
Window = Annotated[tuple[Number, Number], AfterValidator(_rising)]
Paradigm = Literal["p300", "ssvep", "imagery"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Speller(Section):
    victims: Some[str]
    attacks: Some[str]
    band: Band
    steps: Count
    noise_runs: Count
    budgets_db: Distinct[Decibels]
    delays_ms: Distinct[Annotated[NonNegative, Field(le=1000)]]
    transfer: bool
    defence_cost: Share
    false_alarms: Annotated[Number, Field(gt=0, lt=1)]


class P300(Speller):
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
    window: Window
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


Characters = Text | list[Text]


class DatasetEntry(Section):
    source: str
    paradigm: Paradigm | None = None
    path: Text | None = None
    name: str | None = None
    task: Text | None = None
    subjects: Some[Text] | None = None
    showcase: Text | None = None
    channels: Some[Text] | None = None
    exclude_channels: list[Text] | None = None
    test_sessions: Some[Text] | None = None
    test_runs: Some[Text] | None = None
    test_share: Annotated[Number, Field(gt=0, lt=1)] | None = None
    events: Annotated[dict[Text, Text], Field(min_length=1)] | None = None
    stim_channel: Text | None = None
    matrix: Annotated[list[Characters], Field(min_length=2)] | None = None
    code_order: Literal["rows_first", "columns_first"] | None = None
    text: Characters | dict[Text, Characters] | None = None
    target_channel: Text | None = None
    target_events: Some[Text] | None = None
    repeats: Count | None = None
    characters: dict[Text, Text] | None = None
    n_columns: Count | None = None
    stimulus_seconds: Positive | None = None
    seed: Whole | None = None
    n_channels: Annotated[Whole, Field(ge=2, le=min(64, MAX_CHANNELS))] | None = None
    n_trials: Annotated[Whole, Field(ge=4, le=100_000)] | None = None
    n_repeats: Annotated[Count, Field(le=100)] | None = None
    n_classes: Annotated[Whole, Field(ge=2, le=MAX_CHARACTERS)] | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (
            sum(key is not None for key in (self.test_sessions, self.test_runs, self.test_share))
            > 1
        ):
            raise ValueError("give only one of `test_sessions`, `test_runs` and `test_share`")
        if self.matrix:
            keys = [key for row in self.matrix for key in row]
            if len({len(row) for row in self.matrix}) > 1 or len(self.matrix[0]) < 2:
                raise ValueError("the rows of `matrix` should be equally long, two keys or more")
            if not len(set(keys)) == len(keys) <= MAX_CHARACTERS:
                raise ValueError(f"`matrix` should hold up to {MAX_CHARACTERS} different keys")
        return self
