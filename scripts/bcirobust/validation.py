"""Merging and checking config layers, with messages that name the key."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError

from bcirobust import settings
from bcirobust.errors import InputError, suggestion
from bcirobust.recordings.entry import DatasetEntry

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")


def merge(
    base: Mapping[str, Any], overlay: Any, where: str = "", keep_null: bool = False
) -> dict[str, Any]:
    """Mappings merge deeply, anything else replaces, and null removes.

    A layer that will itself be laid over another keeps its nulls for that.
    """
    if not isinstance(overlay, Mapping):
        raise InputError(f"config: {where} should be a mapping of keys to values")
    merged = dict(base)
    for key, value in overlay.items():
        if value is None and not keep_null:
            merged.pop(key, None)
        elif isinstance(value, Mapping):
            below = merged.get(key)
            merged[key] = merge(below if isinstance(below, Mapping) else {}, value, "", keep_null)
        else:
            merged[key] = value
    return merged


def present(section: Any, where: str) -> dict[str, Any]:
    """The section's entries that are not null, with the nulls inside them kept."""
    return {
        key: value for key, value in merge({}, section, where, True).items() if value is not None
    }


def validated[Model: BaseModel](
    model: type[Model], values: Any, where: str, also: Iterable[str] = ()
) -> Model:
    """`also` are keys that the caller has taken out."""
    try:
        return model.model_validate(values)
    except ValidationError as errors:
        # A misspelt key also leaves the right one missing; the misspelling says more.
        error = min(errors.errors(), key=lambda e: e["type"] != "extra_forbidden")
    path = [str(part) for part in error["loc"] if "[" not in str(part)]
    cause = error["msg"].removeprefix("Value error, ")
    if error["type"] == "extra_forbidden":
        valid = _keys_at(model, path[:-1]) + (list(also) if len(path) == 1 else [])
        cause = f"unknown key; {_hint(path[-1], valid)}"
    elif not isinstance(error["input"], Mapping):
        cause += f" (found {error['input']!r})"
    raise InputError(f"config: {'.'.join(filter(None, [where, *path]))}: {cause}")


def _keys_at(model: Any, path: list[str]) -> list[str]:
    for part in path:  # a part names an entry of a `dict[str, Model]`, or a field
        model = get_args(model)[1] if get_args(model) else model.model_fields[part].annotation
    return list(model.model_fields)


def _hint(key: str, valid: list[str]) -> str:
    homes: dict[str, type[BaseModel]] = {
        "`p300`": settings.P300Settings,
        "`ssvep`": settings.SsvepSettings,
        "`imagery`": settings.ImagerySettings,
        "`imagery.recipe_settings.<recipe>`": settings.Recipe,
        "`imagery.recipe_settings.<recipe>.networks.<model>`": settings.NetworkSettings,
        "`studies.<study>.datasets.<dataset>`": DatasetEntry,
        "`decoders.<name>`": settings.DecoderEntry,
    }
    if belongs := [name for name, model in homes.items() if key in model.model_fields]:
        return f"it belongs under {' or '.join(belongs)}"
    return "it belongs under `studies.<study>`" if key == "datasets" else suggestion(key, valid)


@contextmanager
def as_keywords() -> Iterator[None]:
    """The checks speak of a config, and a caller has none."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error).removeprefix("config: ")) from None


def check_choices(where: str, chosen: Iterable[str], valid: Iterable[str]) -> None:
    choices = list(valid)
    for name in chosen:
        if name not in choices:
            raise InputError(f"config: {where}: unknown name '{name}'; {suggestion(name, choices)}")


def check_name(where: str, name: Any) -> None:
    """Names of studies, datasets and recipes become folders and targets."""
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise InputError(f"config: {where}: {name!r} should be text of letters, digits, _ and -")


def load_yaml(path: str | Path) -> Any:
    """Refuses what YAML would quietly change: `010` into 8, a repeated key into its last value."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
        _check_nodes(path, yaml.compose(text))
        return yaml.safe_load(text)
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text; save it with that encoding") from None
    except (OSError, yaml.YAMLError) as error:
        raise InputError(
            f"{path}: cannot be read as YAML: {' '.join(str(error).split())}"
        ) from None


def _check_nodes(path: str | Path, root: yaml.Node | None) -> None:
    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, yaml.MappingNode):
            seen = set()
            for key, value in node.value:
                if str(key.value) in seen:
                    raise InputError(
                        f"{path}, line {key.start_mark.line + 1}: `{key.value}` is given twice"
                    )
                seen.add(str(key.value))
                pending += [key, value]
        elif isinstance(node, yaml.SequenceNode):
            pending += node.value
        elif (
            node
            and node.tag.endswith(":int")
            and str(read := yaml.safe_load(node.value)) != _plain(node.value)
        ):
            raise InputError(
                f"{path}, line {node.start_mark.line + 1}: YAML reads {node.value} as {read}; "
                f'write "{node.value}" in quotes'
            )


def _plain(digits: str) -> str:
    return re.sub(r"^\+?0*(?=\d)", "", digits)
