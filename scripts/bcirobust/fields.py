"""The types of the values that users write in a config or pass as keywords."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter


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
type Distinct[Item] = Annotated[list[Item], AfterValidator(_distinct)]
type Some[Item] = Annotated[Distinct[Item], Field(min_length=1)]
Band = Annotated[tuple[Positive, Positive], AfterValidator(_rising)]
Window = Annotated[tuple[Number, Number], AfterValidator(_rising)]
Paradigm = Literal["p300", "ssvep", "imagery"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", validate_default=True, defer_build=True)

    def plain(self, *keys: str) -> dict[str, Any]:
        """The values of these keys, or else all that are set, as a config would hold them."""
        return self.model_dump(mode="json", include=set(keys) or None, exclude_none=True)

    @classmethod
    def only(cls, plain: Mapping[str, Any]) -> Self:
        """From a job's params. Reading any other key fails, where a default would be wrong."""
        section = cls.model_construct()
        vars(section).clear()
        for key, value in plain.items():
            kind: Any = cls.model_fields[key].annotation
            vars(section)[key] = TypeAdapter(kind).validate_python(value)
        return section
