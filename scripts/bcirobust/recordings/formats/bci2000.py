"""BCI2000 files. MNE's reader drops their channel names, gains and target flags."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import mne
import numpy as np

from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.limits import check_size
from bcirobust.recordings.recording import TARGET_FLAGS, Recording

_SAMPLE_BYTES = {"int16": 2, "int32": 4, "float32": 4}
_MICROVOLTS = {"": 1, "muV": 1, "uV": 1, "mV": 1e3, "V": 1e6}


@dataclass(frozen=True)
class Header:
    path: str
    text: str

    @classmethod
    def read(cls, path: str) -> Header:
        with Path(path).open("rb") as file:
            length = int(file.readline().split(b"HeaderLen=")[1].split()[0])
            file.seek(0)
            return cls(path, file.read(length).decode("latin-1"))

    def words(self, parameter: str) -> list[str]:
        match = re.search(rf"\b{parameter}=(.*)", self.text)
        return [unquote(word) for word in match[1].split()] if match else []

    def values(self, parameter: str) -> list[str]:
        """A list parameter, which starts with its length."""
        words = self.words(parameter)
        return words[1 : 1 + int(words[0])] if words else []

    def matrix(self) -> list[list[str]] | None:
        """The speller's characters, row by row."""
        words, columns = self.words("TargetDefinitions"), self.values("NumMatrixColumns")
        if not (columns and words and words[0].isdigit() and words[1].isdigit()):
            return None
        shown = words[2 :: int(words[1])][: int(words[0])]
        return np.reshape(shown, (-1, int(columns[0]))).tolist()

    @property
    def n_channels(self) -> int:
        return int(self.words("SourceCh")[0])

    @property
    def signal_bytes(self) -> int:
        """Of one sample, which its states follow."""
        return self.n_channels * _SAMPLE_BYTES[(self.words("DataFormat") or ["int16"])[0]]

    @property
    def sample_bytes(self) -> int:
        return self.signal_bytes + int(self.words("StatevectorLen")[0])

    def flag(self, state: str) -> np.ndarray | None:
        """A state's lowest bit at every sample."""
        if not (match := re.search(rf"^{state} \d+ \d+ (\d+) (\d+)", self.text, re.MULTILINE)):
            return None
        octets = np.fromfile(self.path, np.uint8, offset=len(self.text))
        return octets[self.signal_bytes + int(match[1]) :: self.sample_bytes] >> int(match[2]) & 1


def read(path: str, _: DatasetEntry) -> Recording:
    header, unit = Header.read(path), "A/D units"
    check_size(path, header.n_channels, Path(path).stat().st_size // header.sample_bytes)
    raw = mne.io.read_raw_bci2k(path, preload=True)
    if len(names := header.values("ChannelNames")) == header.n_channels:
        raw.rename_channels(dict(zip(raw.ch_names, names, strict=False)), allow_duplicates=True)
    if len(gains := header.values("SourceChGain")) == header.n_channels:
        factors, unit = np.array([[_microvolts(gain)] for gain in gains]), "µV"
        raw.apply_function(lambda signals: signals * factors, "eeg", channel_wise=False)
    if (flags := header.flag("StimulusType")) is not None:
        info = mne.create_info([TARGET_FLAGS], raw.info["sfreq"], "misc")
        raw.add_channels(
            [mne.io.RawArray(flags[None, : raw.n_times], info)], force_update_info=True
        )
    return Recording(raw, path, unit=unit)


def _microvolts(gain: str) -> float:
    number, unit, _ = re.split(r"((?:mu|u|m)?V)?$", gain, maxsplit=1)
    return float(number) * _MICROVOLTS[unit or ""]
