"""Small recordings whose right trials are known, and writers for the formats that labs use."""

import struct
from dataclasses import dataclass, replace

import edfio
import mne
import numpy as np
import pandas as pd

from support import dataset, prepared

mne.set_log_level("error")
RATE = 128
CHANNELS = ("C3", "C4", "Cz", "Pz")
HANDS = {"1": "left", "2": "right"}
KEYS = ["ABC", "DEF", "GHI"]
LINES = {str(code): keys for code, keys in enumerate([*KEYS, "ADG", "BEH", "CFI"], start=1)}
MATRIX = {"paradigm": "p300", "matrix": KEYS, "code_order": "rows_first"}


@dataclass(frozen=True)
class Planted:
    microvolts: np.ndarray
    onsets: np.ndarray
    codes: np.ndarray
    channels: tuple = CHANNELS

    def raw(self, annotated=True, **extra):
        """`extra` channels come as name=(values, type)."""
        values = [1e-6 * self.microvolts, *(np.atleast_2d(row) for row, _ in extra.values())]
        types = ["eeg"] * len(self.channels) + [kind for _, kind in extra.values()]
        raw = mne.io.RawArray(
            np.vstack(values), mne.create_info([*self.channels, *extra], RATE, types)
        )
        if annotated:
            raw.set_annotations(mne.Annotations(self.onsets / RATE, 0, self.codes.astype(str)))
        return raw

    def trigger(self, length=8):
        line = np.zeros(self.microvolts.shape[1])
        line[self.onsets[:, None] + np.arange(length)] = self.codes[:, None]
        return line

    def without(self, events):
        return replace(
            self, onsets=np.delete(self.onsets, events), codes=np.delete(self.codes, events)
        )

    def adding(self, onsets, codes):
        order = np.argsort(np.r_[self.onsets, onsets], kind="stable")
        return replace(
            self, onsets=np.r_[self.onsets, onsets][order], codes=np.r_[self.codes, codes][order]
        )

    def frame(self):
        """As muse-lsl writes it."""
        signals = dict(zip(self.channels, self.microvolts.round(3), strict=True))
        times = (5000 + np.arange(self.microvolts.shape[1]) / RATE).round(3)
        return pd.DataFrame(
            {"timestamps": times, **signals, "Marker0": self.trigger(1).astype(int)}
        )


def cued(n=30, seed=0, hertz=(11, 11), codes=None, channels=CHANNELS, spacing=6, phases=None):
    """Cues 1, 2, … at a `spacing` in seconds. Each brings 4 s of a rhythm into a channel."""
    rng = np.random.default_rng(seed)
    if codes is None:
        codes = np.concatenate([1 + rng.permutation(len(hertz)) for _ in range(n // len(hertz))])
    onsets = RATE * (2 + spacing * np.arange(len(codes)))
    signals = rng.normal(0, 10, (len(channels), onsets[-1] + 6 * RATE))
    for onset, code in zip(onsets, codes, strict=True):
        phase = rng.uniform(0, 7) if phases is None else phases[code - 1]
        wave = np.sin(2 * np.pi * hertz[code - 1] * np.arange(4 * RATE) / RATE + phase)
        signals[(code - 1) % 2 if phases is None else 0, onset : onset + 4 * RATE] += 20 * wave
    return Planted(signals, onsets, np.array(codes), channels)


def spelled(text, rounds=4, groups=LINES, pause=3, seed=0):
    """A flash every quarter of a second, and a large response to those that light the key."""
    rng, onsets, codes, targets, start = np.random.default_rng(seed), [], [], [], 8 * RATE
    for key, count in zip(text, np.resize(rounds, len(text)), strict=True):
        for code in np.concatenate([rng.permutation(list(groups)) for _ in range(count)]):
            onsets.append(start)
            codes.append(int(code))
            targets += [start] * (key in groups[code])
            start += RATE // 4
        start += pause * RATE
    signals = rng.normal(0, 10, (len(CHANNELS), start + 2 * RATE))
    signals[2:, np.array(targets)[:, None] + np.arange(36, 52)] += 25 * np.hanning(16)
    return Planted(signals, np.array(onsets), np.array(codes)), np.array(targets)


def read(path, paradigm="imagery", subject=None, **entry):
    """What `support.prepared` gives for a user's file. Imagery cues are 1 and 2."""
    entry = {"events": HANDS} | entry if paradigm == "imagery" else entry
    entry = {key: value for key, value in entry.items() if value is not None}
    return prepared(dataset(source="recordings", paradigm=paradigm, path=path, **entry), subject)


def write_edf(path, planted, extra=(), annotations=(), bdf=False):
    """`extra` has (name, whole numbers) of further channels."""
    Signal, File = (edfio.BdfSignal, edfio.Bdf) if bdf else (edfio.EdfSignal, edfio.Edf)
    exact = (-(2**23), 2**23 - 1) if bdf else (-(2**15), 2**15 - 1)
    signals = [
        Signal(row, RATE, label=name, physical_dimension="uV")
        for name, row in zip(planted.channels, planted.microvolts, strict=True)
    ]
    signals += [
        Signal(np.asarray(row, float), RATE, label=name, physical_range=exact)
        for name, row in extra
    ]
    marks = [edfio.EdfAnnotation(seconds, None, text) for seconds, text in annotations]
    path.parent.mkdir(parents=True, exist_ok=True)
    File(signals, annotations=marks or None).write(path)
    return path


def write_paused_edf(path, planted, after, seconds):
    """EDF+D that stops for `seconds` after so many, with the cues at their true times."""
    n, fields = len(planted.channels), ""
    n_records, times = planted.microvolts.shape[1] // RATE, planted.onsets / RATE
    for width, signal, marks in (
        (16, None, "EDF Annotations"),
        (80, "", ""),
        (8, "uV", ""),
        (8, "-3276.8", "-1"),
        (8, "3276.7", "1"),
        (8, "-32768", "-32768"),
        (8, "32767", "32767"),
        (80, "", ""),
        (8, str(RATE), "30"),
        (32, "", ""),
    ):
        fields += "".join(
            text.ljust(width)
            for text in [*(planted.channels if signal is None else [signal] * n), marks]
        )
    head = f"{'0':8}{'X X X X':80}{'Startdate X X X X':80}01.01.2010.00.00{256 * (n + 2):<8}"
    content = f"{head}{'EDF+D':44}{n_records:<8}{'1':8}{n + 1:<4}{fields}".encode()
    for record in range(n_records):
        late = seconds * (record >= after)
        marks = f"+{record + late}\x14\x14\0"
        for time, code in zip(times, planted.codes, strict=True):
            marks += f"+{time + late:g}\x14{code}\x14\0" * (int(time) == record)
        samples = np.rint(10 * planted.microvolts[:, record * RATE : (record + 1) * RATE])
        content += samples.astype("<i2").tobytes() + marks.encode().ljust(60, b"\0")
    path.write_bytes(content)
    return path


def write_xdf(path, planted, times=None, streams=None):
    """`streams` has each marker stream's (times, texts); by default the cues are `Markers`."""
    times = 900 + np.arange(planted.microvolts.shape[1]) / RATE if times is None else times
    streams = streams or {"Markers": (times[planted.onsets], planted.codes.astype(str))}

    def chunk(tag, content):
        return struct.pack("<BIH", 4, len(content) + 2, tag) + content

    def stream(number, name, kind, rate, form, labels, stamps, values):
        described = "".join(f"<channel><label>{label}</label></channel>" for label in labels)
        header = (
            f"<info><name>{name}</name><type>{kind}</type><nominal_srate>{rate}</nominal_srate>"
            f"<channel_count>{len(labels)}</channel_count><channel_format>{form}</channel_format>"
            f"<desc><channels>{described}</channels></desc></info>"
        )
        samples = b"".join(
            struct.pack("<Bd", 8, t) + v for t, v in zip(stamps, values, strict=True)
        )
        own = struct.pack("<I", number)
        offsets = b"".join(chunk(4, own + struct.pack("<dd", t, 0)) for t in times[[0, -1]])
        return (
            chunk(2, own + header.encode())
            + chunk(3, own + struct.pack("<BI", 4, len(stamps)) + samples)
            + offsets
        )

    rows = [row.tobytes() for row in planted.microvolts.T.astype("<f4")]
    content = b"XDF:" + chunk(1, b"<info><version>1.0</version></info>")
    content += stream(1, "Amplifier", "EEG", RATE, "float32", planted.channels, times, rows)
    for number, (name, (stamps, texts)) in enumerate(streams.items(), start=2):
        values = [struct.pack("<BB", 1, len(text)) + text.encode() for text in texts]
        content += stream(number, name, "Markers", 0, "string", ["marker"], stamps, values)
    path.write_bytes(content)
    return path


def write_openbci(path, planted):
    n_samples = planted.microvolts.shape[1]
    columns = {"Sample Index": np.arange(n_samples) % 256}
    columns |= {f" EXG Channel {k}": row for k, row in enumerate(planted.microvolts)}
    columns |= {" Accel Channel 0": np.arange(n_samples) % 7, " Other": 192, " Analog Channel 0": 0}
    arrivals = 1.7e9 + np.ceil(np.arange(n_samples) / 60) * 60 / RATE  # samples come in bursts
    columns |= {" Timestamp": arrivals, " Marker Channel": planted.trigger(1)}
    columns[" Timestamp (Formatted)"] = "2024-01-02 10:11:12.130"
    head = f"%OpenBCI Raw EXG Data\n%Number of channels = 4\n%Sample Rate = {RATE} Hz\n"
    path.write_text(head + pd.DataFrame(columns).to_csv(index=False))
    return path


def write_bids(root, planted, run=1, extra=(), annotations=(), **columns):
    """A BDF and its `events.tsv`; `columns` replace the latter's."""
    stem = root / f"sub-01/eeg/sub-01_task-a_run-{run}"
    write_edf(stem.with_name(f"{stem.name}_eeg.bdf"), planted, extra, annotations, bdf=True)
    table = {
        "onset": planted.onsets / RATE,
        "duration": 0,
        "trial_type": "n/a",
        "value": planted.codes,
    }
    pd.DataFrame(table | columns).to_csv(f"{stem}_events.tsv", sep="\t", index=False)
    (root / "dataset_description.json").write_text('{"Name": "a", "BIDSVersion": "1.9.0"}')
    return root
