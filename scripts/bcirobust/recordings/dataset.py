"""A dataset: its entry checked, and its subjects and files found."""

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
from bcirobust.validation import check_choices, load_yaml, validated

PARADIGMS = ("p300", "ssvep", "imagery")
IMAGERY_WINDOW = (0.0, 4.0)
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


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    entry: DatasetEntry
    """The user's, over the source's presets."""
    given: frozenset[str]
    """The keys that the user gave."""
    cache: str
    """The folder for downloads."""

    @staticmethod
    def of(name: str, keys: Mapping[str, Any], where: str) -> Dataset:
        """`where` is how a message names the entry."""
        groups = keys.get("flash_groups")
        if isinstance(groups, str) and groups.endswith((".yaml", ".yml")):
            keys = {**keys, "flash_groups": load_yaml(Path(groups).expanduser())}
        given = validated(DatasetEntry, keys, where, PARADIGMS).plain()
        return Dataset(
            name, DatasetEntry(**_with_presets(given, where)), frozenset(given), cache=""
        )

    @property
    def paradigm(self) -> str:
        return str(self.entry.paradigm)

    @property
    def source(self) -> str:
        return self.entry.source

    @property
    def simulated(self) -> bool:
        return self.source == "simulated"

    @property
    def is_downloaded(self) -> bool:
        return self.source in PUBLIC and not self.entry.path

    @property
    def note(self) -> str:
        return PUBLIC[self.source].note if self.source in PUBLIC else ""

    def showcase(self) -> str:
        """The subject whose trials the example figures show."""
        wanted = [self.entry.showcase or next(iter(self.subjects))]
        return discovery.select(wanted, self.subjects, f"{self.name}: showcase subject")[0]

    def check_files(self) -> None:
        """That the files exist, and the subjects, sessions and runs that the entry names."""
        self.showcase()

    @cached_property
    def subjects(self) -> dict[str, Subject]:
        files = self._files()
        if self.source == "recordings":
            self._check_labels([file for own in files.values() for file in own])
        wanted = self.entry.subjects or list(files)
        names = discovery.select(wanted, files, f"{self.name}: subject", self.note)
        entry = self.entry.model_copy(update={"subjects": None, "showcase": None})
        return {name: Subject(name, self._reader(), tuple(files[name]), entry) for name in names}

    @cached_property
    def own_window(self) -> tuple[float, float]:
        """What `window: auto` stands for in imagery, in seconds after the cue."""
        if self.source != "moabb":
            return IMAGERY_WINDOW
        from bcirobust.recordings.public.moabb_sets import interval_seconds

        return 0.0, interval_seconds(str(self.entry.name), self.paradigm)

    @property
    def named_parts(self) -> dict[str, list[str]]:
        """The `sessions` and `runs` that the user named for testing, where only the subjects'
        recordings can show that they exist."""
        keys = self.given & {"test_sessions", "test_runs"} if self.source != "recordings" else ()
        return {key.removeprefix("test_"): getattr(self.entry, key) for key in keys}

    def _check_labels(self, files: list[SourceFile]) -> None:
        sessions, runs = [file.session for file in files], [file.run for file in files]
        discovery.select(self.entry.test_sessions or (), sessions, f"{self.name}: test session")
        discovery.select(self.entry.test_runs or (), runs, f"{self.name}: test run")
        if isinstance(texts := self.entry.text, Mapping):
            labels = [*sessions, *runs, *(Path(file.path).name for file in files)]
            if unknown := [key for key in texts if not any(same_label(key, own) for own in labels)]:
                raise InputError(
                    f"{self.name}: `text` names {listed(unknown)}, which is no file, run or session"
                )

    def _reader(self) -> str:
        if self.simulated:
            return f"bcirobust.recordings.simulation.paradigms:{self.paradigm}"
        return _READERS.get(self.source) or PUBLIC[self.source].reader

    def _files(self) -> discovery.Files:
        if self.simulated:
            return {name: [] for name in self.entry.subjects or ()}
        if self.is_downloaded:
            source = PUBLIC[self.source]
            return {
                subject: [
                    SourceFile(discovery.cached(source, n, self.cache))
                    for n in source.file_names(subject)
                ]
                for subject in source.subjects
            }
        path = Path(str(self.entry.path))
        if self.source == "recordings":
            events_file = self.entry.events_file
            if path.is_dir() and path.suffix != ".mff":
                return discovery.in_bids(path, self.entry.task, events_file)
            return discovery.by_pattern(str(path), events_file)
        if not path.exists():
            raise InputError(f"{path}: no such folder (dataset {self.name})")
        if self.source == "bci2_iib":
            return discovery.by_pattern(str(path / "AAS0{session}R{run}.mat"))
        if self.source == "moabb":
            from bcirobust.recordings.public.moabb_sets import files_in_cache

            return files_in_cache(path, str(self.entry.name), self.paradigm)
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
