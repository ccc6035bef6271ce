"""One dataset of a study: its entry checked, and its subjects and files found."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from bcirobust.config import discovery, schema
from bcirobust.config.catalogue import PUBLIC, SIMULATED, WADSWORTH
from bcirobust.config.dataset import SourceFile, Subject
from bcirobust.config.settings import checked_settings
from bcirobust.config.validation import check_choices, merge, present, validated
from bcirobust.errors import InputError

PARADIGMS = ("p300", "ssvep", "imagery")
_SPLIT = {"test_sessions", "test_runs", "test_share"}
_ANY_SOURCE = {
    "source",
    "paradigm",
    "subjects",
    "showcase",
    "channels",
    "exclude_channels",
    *_SPLIT,
}
_BY_SOURCE = {
    "recordings": {"path", "task", "events", "stim_channel"},
    "moabb": {"path", "name", "events"},
    "simulated": {"seed", "n_channels", "n_trials", "n_repeats", "n_classes"},
}
_BY_PARADIGM = {
    "p300": {"matrix", "code_order", "text", "target_channel", "target_events", "repeats"},
    "ssvep": {"characters", "n_columns", "stimulus_seconds"},
    "imagery": set(),
}
_REQUIRED = {
    "recordings": ["path", "paradigm"],
    "moabb": ["path", "paradigm", "name"],
    "simulated": ["paradigm", "subjects"],
    "bci2_iib": ["path"],
}
_READERS = {
    "recordings": "bcirobust.sources.recordings:read",
    "moabb": "bcirobust.sources.moabb_sets:read_cached",
    "bci2_iib": "bcirobust.sources.wadsworth:read_bci2_iib",
}


@dataclass(frozen=True)
class Dataset:
    study: str
    name: str
    paradigm: str
    options: dict[str, Any]
    """The config's entry, over the source's presets."""
    settings: dict[str, Any]
    """The paradigm's section, together with the top-level settings."""

    @classmethod
    def parse(cls, study: str, name: str, entry: Any, layer: Mapping[str, Any]) -> "Dataset":
        where = f"studies.{study}.datasets.{name}"
        entry = present(entry, where)
        overrides = {key: entry.pop(key) for key in PARADIGMS if key in entry}
        options = _with_presets(validated(schema.DatasetEntry, entry, where, PARADIGMS), where)
        paradigm = options["paradigm"]
        for other in overrides.keys() - {paradigm}:
            raise InputError(f"config: {where}.{other}: this is a dataset of `{paradigm}`")
        settings = checked_settings(merge(layer, overrides), where)
        shared = {key: value for key, value in settings.items() if key not in PARADIGMS}
        return cls(study, name, paradigm, options, shared | settings[paradigm])

    @property
    def source(self) -> str:
        return self.options["source"]

    @property
    def simulated(self) -> bool:
        return self.source == "simulated"

    @property
    def is_downloaded(self) -> bool:
        return self.source in PUBLIC and "path" not in self.options

    @property
    def note(self) -> str:
        return PUBLIC[self.source].note if self.source in PUBLIC else ""

    @cached_property
    def showcase(self) -> str:
        """The subject whose trials the example figures show."""
        wanted = [self.options.get("showcase", next(iter(self.subjects)))]
        return discovery.select(wanted, self.subjects, f"{self.name}: showcase subject")[0]

    @cached_property
    def subjects(self) -> dict[str, Subject]:
        files = self._files()
        for key, field in (("test_sessions", "session"), ("test_runs", "run")):
            if self.source == "recordings" and key in self.options:
                labels = [getattr(file, field) for own in files.values() for file in own]
                discovery.select(self.options[key], labels, f"{self.name}: test {field}")
        wanted = self.options.get("subjects", list(files))
        names = discovery.select(wanted, files, f"{self.name}: subject", self.note)
        options = {k: v for k, v in self.options.items() if k not in ("subjects", "showcase")}
        return {
            n: Subject(n, self.paradigm, self._reader(), tuple(files[n]), options) for n in names
        }

    def download(self, name: str) -> dict[str, Any]:
        """The arguments of `sources.download.fetch` for one of the source's files."""
        source, overrides = PUBLIC[self.source], self.settings["downloads"]
        key, folder = f"{self.source}/{name}", overrides["urls"].get(self.source, source.url)
        return {
            "path": discovery.cached(source, name, self.settings["cache"]),
            "url": overrides["urls"].get(key, f"{folder.rstrip('/')}/{name}"),
            "sha256": overrides["sha256"].get(key, source.sha256.get(name)),
            "variable": source.variable,
            "attempts": overrides["attempts"],
        }

    def _reader(self) -> str:
        if self.simulated:
            return f"bcirobust.sources.simulation.paradigms:{self.paradigm}"
        return _READERS.get(self.source) or PUBLIC[self.source].reader

    def _files(self) -> discovery.Files:
        if self.simulated:
            return {name: [] for name in self.options["subjects"]}
        if self.is_downloaded:
            source, cache = PUBLIC[self.source], self.settings["cache"]
            return {
                subject: [
                    SourceFile(discovery.cached(source, n, cache))
                    for n in source.file_names(subject)
                ]
                for subject in source.subjects
            }
        path = Path(self.options["path"])
        if self.source == "recordings":
            if path.is_dir():
                return discovery.in_bids(path, self.options.get("task"))
            return discovery.by_pattern(str(path))
        if not path.exists():
            raise InputError(f"{path}: no such folder (dataset {self.name})")
        if self.source == "bci2_iib":
            return discovery.by_pattern(str(path / "AAS0{session}R{run}.mat"))
        if self.source == "moabb":
            from bcirobust.sources.moabb_sets import files_in_cache

            return files_in_cache(path, self.options["name"], self.paradigm)
        return discovery.in_folder(PUBLIC[self.source], path)


def _with_presets(entry: dict[str, Any], where: str) -> dict[str, Any]:
    source = entry["source"]
    check_choices(f"{where}.source", [source], [*_REQUIRED, *PUBLIC])
    for key in _REQUIRED.get(source, ()):
        if key not in entry:
            raise InputError(f"config: {where}: source `{source}` needs `{key}`")
    presets: dict[str, Any] = {}
    if source in PUBLIC:
        presets = {"paradigm": PUBLIC[source].paradigm, **PUBLIC[source].presets}
    elif source == "bci2_iib":
        presets = {"paradigm": "p300", "test_sessions": ["12"], **WADSWORTH}
    elif source == "simulated":
        presets = {"seed": 0, **SIMULATED[entry["paradigm"]]}
    paradigm = (entry | presets)["paradigm"]
    if entry.get("paradigm", paradigm) != paradigm or (source, paradigm) == ("moabb", "p300"):
        raise InputError(f"config: {where}.paradigm: source `{source}` has no {entry['paradigm']}")
    for key in (
        entry.keys() - _ANY_SOURCE - _BY_SOURCE.get(source, {"path"}) - _BY_PARADIGM[paradigm]
    ):
        raise InputError(f"config: {where}.{key}: means nothing to {paradigm} from `{source}`")
    if entry.keys() & _SPLIT:
        presets = {key: value for key, value in presets.items() if key not in _SPLIT}
    options = presets | entry
    if "path" in options:
        options["path"] = str(Path(options["path"]).expanduser())
    _check_values(options, where)
    return options


def _check_values(options: dict[str, Any], where: str) -> None:
    paradigm, events = options["paradigm"], options.get("events", {})
    if paradigm == "p300":
        for key in sorted({"matrix", "code_order"} - options.keys()):
            raise InputError(f"config: {where}: P300 recordings need `{key}`")
        n_codes = len(options["matrix"]) + len(options["matrix"][0])
        check_choices(f"{where}.events", events.values(), map(str, range(1, n_codes + 1)))
    elif paradigm == "ssvep":
        for event, hertz in events.items():
            if not str(hertz).replace(".", "", 1).isdecimal():
                raise InputError(f"config: {where}.events.{event}: '{hertz}' is not a frequency")
    if options["source"] == "simulated":
        if not all(name.isdecimal() for name in options["subjects"]):
            raise InputError(f"config: {where}.subjects: simulated subjects are numbers")
        if paradigm == "imagery" and options["n_classes"] > 4:
            raise InputError(f"config: {where}.n_classes: the simulator knows four movements")
