"""The Wadsworth Center's P300 recordings: BCI Competition II set IIb and III set II."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any
from zipfile import ZipFile

from bcirobust.errors import InputError, reading
from bcirobust.recordings.public.matfile import flash_onsets, read_variables
from bcirobust.recordings.recording import Recording, as_raw
from bcirobust.recordings.subject import Subject

RATE = 240.0
CHANNELS = (
    *("FC5", "FC3", "FC1", "FCz", "FC2", "FC4", "FC6", "C5", "C3", "C1", "Cz", "C2", "C4", "C6"),
    *("CP5", "CP3", "CP1", "CPz", "CP2", "CP4", "CP6", "Fp1", "Fpz", "Fp2", "AF7", "AF3", "AFz"),
    *("AF4", "AF8", "F7", "F5", "F3", "F1", "Fz", "F2", "F4", "F6", "F8", "FT7", "FT8", "T7", "T8"),
    *("T9", "T10", "TP7", "TP8", "P7", "P5", "P3", "P1", "Pz", "P2", "P4", "P6", "P8", "PO7"),
    *("PO3", "POz", "PO4", "PO8", "O1", "Oz", "O2", "Iz"),
)
IIB_TEST_WORDS = ("FOOD", "MOOT", "HAM", "PIE", "CAKE", "TUNA", "ZYGOT", "4567")
III_TEST_TEXT = {
    "A": "WQXPLZCOMRKO97YFZDEZ1DPI9NNVGRQDJCUVRMEUOOOJD2UFYPOO6J7LDGYEGOA5VH"
    "NEHBTXOO1TDOILUEE5BFAEEXAW_K4R3MRU",
    "B": "MERMIROOMUHJPXJOHUVLEORZP3GLOO7AUFDKEFTWEOOALZOP9ROCGZET1Y19EWX65Q"
    "UYU7NAK_4YCJDVDNGQXODBEV2B5EFDIDNR",
}


def read_bci2_iib(subject: Subject) -> Iterator[Recording]:
    for file in subject.files:
        needed = ["signal", "Flashing", "StimulusCode"]
        is_test = file.session == "12"
        data = read_variables(file.path, *needed, *([] if is_test else ["StimulusType"]))
        with reading(file.path, "a run of BCI Competition II set IIb"):
            text = IIB_TEST_WORDS[int(file.run) - 1] if is_test else None
            yield _recording(file.path, data["signal"], data, text, file.session, file.run)


def read_bci3_ii(subject: Subject) -> Iterator[Recording]:
    """One run per character, since the trials are not continuous with each other."""
    for session in ("Train", "Test"):
        needed = ["Signal", "Flashing", "StimulusCode"]
        needed += ["StimulusType", "TargetChar"] if session == "Train" else []
        path, data = _member(subject, f"Subject_{subject.name}_{session}.mat", needed)
        text = data["TargetChar"] if session == "Train" else III_TEST_TEXT[subject.name]
        with reading(path, "a session of BCI Competition III set II"):
            for trial, signal in enumerate(data["Signal"]):
                states = {name: data[name][trial] for name in needed[1:4]}
                yield _recording(path, signal, states, text[trial], session.lower(), str(trial + 1))


def _member(subject: Subject, name: str, variables: list[str]) -> tuple[str, dict[str, Any]]:
    """A file that was unpacked by hand, or else the archive's member of that base name."""
    for file in subject.files:
        if PurePath(file.path).name == name:
            return file.path, read_variables(file.path, *variables)
    path = subject.files[0].path
    with reading(path, "a zip archive"), ZipFile(path) as archive:
        for member in archive.namelist():
            if PurePath(member).name == name:
                label = f"{path}:{name}"
                return label, read_variables(label, *variables, stream=archive.open(member))
    raise InputError(f"{path}: the archive holds no {name}")


def _recording(
    path: str, signal: Any, states: dict[str, Any], text: str | None, session: str, run: str
) -> Recording:
    if signal.ndim != 2 or signal.shape[1] != len(CHANNELS):
        raise InputError(f"{path}: expected a signal of 64 channels, found shape {signal.shape}")
    onsets, flags = flash_onsets(states["Flashing"]), states.get("StimulusType")
    codes, is_target = (
        states["StimulusCode"][onsets].astype(int),
        None if flags is None else flags[onsets] > 0,
    )
    raw = as_raw(signal.T, CHANNELS, RATE, onsets, codes, is_target)
    return Recording(raw, path, session, run, "A/D units", text=text)
