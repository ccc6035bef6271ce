"""What MNE's reader drops from a BCI2000 file: channel names, gains and target flags."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from bcirobust.sources.run import Run

_SAMPLE_BYTES = {"int16": 2, "int32": 4, "float32": 4}
_MICROVOLTS = {"": 1, "muV": 1, "uV": 1, "mV": 1e3, "V": 1e6}


@dataclass(frozen=True)
class Header:
    path: str
    text: str

    @classmethod
    def read(cls, path: str) -> "Header":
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

    def flag(self, state: str) -> np.ndarray | None:
        """A state's lowest bit at every sample."""
        if not (match := re.search(rf"^{state} \d+ \d+ (\d+) (\d+)", self.text, re.MULTILINE)):
            return None
        width = _SAMPLE_BYTES[(self.words("DataFormat") or ["int16"])[0]]
        signal_bytes = int(self.words("SourceCh")[0]) * width
        frame = signal_bytes + int(self.words("StatevectorLen")[0])
        octets = np.fromfile(self.path, np.uint8, offset=len(self.text))
        return octets[signal_bytes + int(match[1]) :: frame] >> int(match[2]) & 1 > 0


def complete(run: Run) -> Run:
    header = Header.read(run.file)
    n_channels = len(run.channels)
    if len(names := header.values("ChannelNames")) == n_channels:
        run = replace(run, channels=tuple(names))
    if len(gains := header.values("SourceChGain")) == n_channels:
        parts = [re.split(r"((?:mu|u|m)?V)?$", gain, maxsplit=1) for gain in gains]
        factors = [float(number) * _MICROVOLTS[unit or ""] for number, unit, _ in parts]
        run = replace(run, signals=run.signals * np.array(factors)[:, None], unit="µV")
    flags = header.flag("StimulusType")
    return run if flags is None or not flags.any() else replace(run, is_target=flags[run.onsets])
