"""One dataset of a study: its entry checked, and its subjects and files found."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from bcirobust.errors import InputError, listed
from bcirobust.recordings import discovery
from bcirobust.recordings.entry import SPLIT_KEYS, DatasetEntry
from bcirobust.recordings.labels import same_label
from bcirobust.recordings.public.sources import PUBLIC, SIMULATED, WADSWORTH
from bcirobust.recordings.subject import SourceFile, Subject
from bcirobust.speller.p300.keyboard import Keyboard
from bcirobust.validation import check_choices, load_yaml, merge, present, validated
from bcirobust.workflow.layers import checked_settings

PARADIGMS = ("p300", "ssvep", "imagery")
IMAGERY_WINDOW = [0.0, 4.0]
_SPLIT = set(SPLIT_KEYS)
_ANY_SOURCE = {
    "source",
    "paradigm",
    "subjects",
    "showcase",
    "channels",
    "exclude_channels",
    *_SPLIT,
}
_EVENT_KEYS = {"events", "events_file", "stim_channel", "marker_stream"}
_KEYBOARD_KEYS = {"matrix", "code_order", "flash_groups"}
_BY_SOURCE = {
    "recordings": {"path", "task", "rate", "encoding", "eeg_stream"} | _EVENT_KEYS,
    "moabb": {"path", "name", "events"},
    "simulated": {"seed", "n_channels", "n_trials", "n_repeats", "n_classes"},
}
_BY_PARADIGM = {
    "p300": {"text", "target_channel", "target_events", "repeats"} | _KEYBOARD_KEYS,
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
    "recordings": "bcirobust.recordings.files:read",
    "moabb": "bcirobust.recordings.public.moabb_sets:read_cached",
    "bci2_iib": "bcirobust.recordings.public.wadsworth:read_bci2_iib",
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
    given: frozenset[str]
    """The keys of `options` that the user gave."""

    @classmethod
    def parse(cls, study: str, name: str, entry: Any, layer: Mapping[str, Any]) -> "Dataset":
        where = f"studies.{study}.datasets.{name}"
        entry = present(entry, where)
        overrides = {key: entry.pop(key) for key in PARADIGMS if key in entry}
        if isinstance(groups := entry.get("flash_groups"), str) and groups.endswith(
            (".yaml", ".yml")
        ):
            entry["flash_groups"] = load_yaml(Path(groups).expanduser())
        given = validated(DatasetEntry, entry, where, PARADIGMS)
        options = _with_presets(given, where)
        paradigm = options["paradigm"]
        for other in overrides.keys() - {paradigm}:
            raise InputError(f"config: {where}.{other}: this is a dataset of `{paradigm}`")
        settings = checked_settings(merge(layer, overrides), where)
        shared = {key: value for key, value in settings.items() if key not in PARADIGMS}
        return cls(study, name, paradigm, options, shared | settings[paradigm], frozenset(given))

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
        if self.source == "recordings":
            self._check_labels([file for own in files.values() for file in own])
        wanted = self.options.get("subjects", list(files))
        names = discovery.select(wanted, files, f"{self.name}: subject", self.note)
        entry = DatasetEntry.model_validate(self.options | {"subjects": None, "showcase": None})
        return {name: Subject(name, self._reader(), tuple(files[name]), entry) for name in names}

    @cached_property
    def window(self) -> list[float]:
        """Of an imagery trial, in seconds after the cue."""
        if self.settings["window"] != "auto":
            return self.settings["window"]
        if self.source != "moabb":
            return IMAGERY_WINDOW
        from bcirobust.recordings.public.moabb_sets import interval_seconds

        return [0.0, interval_seconds(self.options["name"], self.paradigm)]

    @property
    def named_parts(self) -> dict[str, list[str]]:
        """The `sessions` and `runs` that the user named for testing, where only the subjects'
        recordings can show that they exist."""
        keys = self.given & {"test_sessions", "test_runs"} if self.source != "recordings" else ()
        return {key.removeprefix("test_"): self.options[key] for key in keys}

    def _check_labels(self, files: list[SourceFile]) -> None:
        sessions, runs = [file.session for file in files], [file.run for file in files]
        discovery.select(
            self.options.get("test_sessions", ()), sessions, f"{self.name}: test session"
        )
        discovery.select(self.options.get("test_runs", ()), runs, f"{self.name}: test run")
        if isinstance(texts := self.options.get("text"), Mapping):
            labels = [*sessions, *runs, *(Path(file.path).name for file in files)]
            if unknown := [key for key in texts if not any(same_label(key, own) for own in labels)]:
                raise InputError(
                    f"{self.name}: `text` names {listed(unknown)}, which is no file, run or session"
                )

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
            return f"bcirobust.recordings.simulation.paradigms:{self.paradigm}"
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
            events_file = self.options.get("events_file")
            if path.is_dir() and path.suffix != ".mff":
                return discovery.in_bids(path, self.options.get("task"), events_file)
            return discovery.by_pattern(str(path), events_file)
        if not path.exists():
            raise InputError(f"{path}: no such folder (dataset {self.name})")
        if self.source == "bci2_iib":
            return discovery.by_pattern(str(path / "AAS0{session}R{run}.mat"))
        if self.source == "moabb":
            from bcirobust.recordings.public.moabb_sets import files_in_cache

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
    meaningful = _ANY_SOURCE | _BY_SOURCE.get(source, {"path"}) | _BY_PARADIGM[paradigm]
    if idle := sorted(entry.keys() - meaningful):
        raise InputError(f"config: {where}.{idle[0]}: means nothing to {paradigm} from `{source}`")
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
        try:
            codes = Keyboard.of(DatasetEntry(**options)).codes
        except InputError as error:
            raise InputError(f"config: {where}: {error}") from None
        check_choices(f"{where}.events", events.values(), codes)
    elif paradigm == "ssvep":
        for event, hertz in events.items():
            if not str(hertz).replace(".", "", 1).isdecimal():
                raise InputError(f"config: {where}.events.{event}: '{hertz}' is not a frequency")
    if options["source"] == "simulated":
        if not all(name.isdecimal() for name in options["subjects"]):
            raise InputError(f"config: {where}.subjects: simulated subjects are numbers")
        if paradigm == "imagery" and options["n_classes"] > 4:
            raise InputError(f"config: {where}.n_classes: the simulator knows four movements")
