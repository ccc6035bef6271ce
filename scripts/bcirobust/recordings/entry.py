"""A dataset's entry in the config: where its recordings are, and how to read and split them."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from bcirobust.fields import Count, Number, Paradigm, Positive, Section, Some, Text, Whole
from bcirobust.recordings.limits import MAX_CHARACTERS

FILL_IN = "FILL_IN"
"""What `bcirobust inspect` writes for a value that the file does not tell."""
SPLIT_KEYS = ("test_sessions", "test_runs", "test_share")

Characters = Text | list[Text]


class DatasetEntry(Section):
    """`docs/configuration.md` explains each key."""

    source: str
    paradigm: Paradigm | None = None
    path: Text | None = None
    name: str | None = None
    task: Text | None = None
    subjects: Some[Text] | None = None
    showcase: Text | None = None
    rate: Positive | None = None
    encoding: str | None = None
    eeg_stream: Text | None = None
    channels: Some[Text] | None = None
    exclude_channels: list[Text] | None = None
    test_sessions: Some[Text] | None = None
    test_runs: Some[Text] | None = None
    test_share: Annotated[Number, Field(gt=0, lt=1)] | None = None
    events: Annotated[dict[Text, Text], Field(min_length=1)] | None = None
    events_file: Text | None = None
    stim_channel: Text | None = None
    marker_stream: Text | None = None
    matrix: Annotated[list[Characters], Field(min_length=1)] | None = None
    code_order: Literal["rows_first", "columns_first"] | None = None
    flash_groups: Annotated[dict[Text, Characters], Field(min_length=2)] | None = None
    text: Characters | dict[Text, Characters] | None = None
    target_channel: Text | None = None
    target_events: Some[Text] | None = None
    repeats: Count | None = None
    characters: dict[Text, Text] | None = None
    n_columns: Count | None = None
    stimulus_seconds: Positive | None = None
    seed: Whole | None = None
    n_channels: Annotated[Whole, Field(ge=2, le=64)] | None = None
    n_trials: Annotated[Whole, Field(ge=4, le=100_000)] | None = None
    n_repeats: Annotated[Count, Field(le=100)] | None = None
    n_classes: Annotated[Whole, Field(ge=2, le=MAX_CHARACTERS)] | None = None

    @property
    def has_split(self) -> bool:
        return any(getattr(self, key) for key in SPLIT_KEYS)

    @model_validator(mode="before")
    @classmethod
    def _is_filled_in(cls, entry: Any) -> Any:
        if blanks := list(_blanks(entry)):
            raise ValueError(f"put a value in place of {FILL_IN} at {', '.join(blanks)}")
        return entry

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if sum(getattr(self, key) is not None for key in SPLIT_KEYS) > 1:
            raise ValueError("give only one of `test_sessions`, `test_runs` and `test_share`")
        if self.matrix:
            keys = [key for row in self.matrix for key in row]
            if len({len(row) for row in self.matrix}) > 1:
                raise ValueError("the rows of `matrix` should be equally long")
            if not 2 <= len(set(keys)) == len(keys) <= MAX_CHARACTERS:
                raise ValueError(f"`matrix` should hold 2 to {MAX_CHARACTERS} different keys")
        if self.encoding:
            try:
                "".encode(self.encoding)
            except LookupError:
                raise ValueError(f"'{self.encoding}' is no known `encoding`") from None
        return self


def _blanks(value: Any, where: str = "") -> Iterator[str]:
    if isinstance(value, Mapping | list):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _blanks(item, f"{where}.{key}" if where else str(key))
    elif isinstance(value, str) and value == FILL_IN:
        yield f"`{where}`"
