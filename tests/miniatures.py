"""The public datasets in miniature, in their original layouts, and a server for them.

The signals are noise with a pulse in every channel, `PULSE_SECONDS` after each flash, flicker
onset or cue that starts a trial.
"""

import io
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from zipfile import ZipFile

import numpy as np
from scipy.io import savemat

from bcirobust.recordings.public.sources import PUBLIC, WADSWORTH
from bcirobust.recordings.public.wadsworth import III_TEST_TEXT

PULSE_SECONDS = 0.5
KEYS = "".join(WADSWORTH["matrix"])
# Channels, rate, the cue's time after the marker, classes, and the runs with trials in each file.
IMAGERY = {
    "bnci2014_001": (25, 250, 2, ["left hand", "right hand", "feet", "tongue"], {"T": 2, "E": 2}),
    "bnci2014_002": (15, 512, 3, ["right hand", "feet"], {"T": 5, "E": 3}),
    "bnci2014_004": (6, 250, 3, ["left hand", "right hand"], {"T": 3, "E": 2}),
    "bnci2015_001": (13, 512, 0, ["right hand", "feet"], {"A": 1, "B": 1, "C": 1}),
}


def noise(rng, n_samples, n_channels, starts, rate):
    signal = rng.normal(0, 5, (n_samples, n_channels)).astype(np.float32)
    signal[np.asarray(starts, int) + round(PULSE_SECONDS * rate)] += 500
    return signal


def character(rng, key, interval, rate, n_channels, repeats=3):
    """Signal, flash codes and target flags of one character, which starts on its first flash."""
    row, column = divmod(KEYS.index(key), 6)
    order = np.concatenate([rng.permutation(12) + 1 for _ in range(repeats)])
    codes = np.pad(np.outer(order, np.arange(interval) < interval // 2).ravel(), (0, rate))
    return (
        noise(rng, len(codes), n_channels, [0], rate),
        codes,
        np.isin(codes, (column + 1, row + 7)),
    )


def characters(rng, text, *timing):
    return map(np.array, zip(*(character(rng, key, *timing) for key in text), strict=True))


def write(source, folder, subject):
    """The subject's files, as the source's host has them."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(list(f"{source}{subject}".encode()))
    names = (
        ["AAS010R01.mat", "AAS012R03.mat"]
        if source == "bci2_iib"
        else PUBLIC[source].file_names(subject)
    )
    for name in names:
        if source == "bci3_ii":
            _bci3_ii(rng, folder / name)
        else:
            savemat(
                folder / name,
                _imagery(rng, source, name) if source in IMAGERY else MATS[source](rng, name),
            )
    return folder


def _bci3_ii(rng, path):
    with ZipFile(path, "w") as archive:
        for subject in "AB":
            for session, text in (("Train", "CATS"), ("Test", III_TEST_TEXT[subject][:2])):
                signal, codes, flags = characters(rng, text, 42, 240, 64)
                content = {"Signal": signal, "Flashing": codes > 0, "StimulusCode": codes}
                content |= {"StimulusType": flags} if session == "Train" else {}
                content = {name: array.astype(np.float32) for name, array in content.items()}
                savemat(
                    file := io.BytesIO(),
                    content | ({"TargetChar": text} if session == "Train" else {}),
                )
                archive.writestr(f"data/Subject_{subject}_{session}.mat", file.getvalue())


def _bci2_iib(rng, name):
    signal, codes, flags = (np.concatenate(a) for a in characters(rng, "HAM", 42, 240, 64))
    states = {"Flashing": codes > 0, "StimulusCode": codes} | (
        {} if "12R" in name else {"StimulusType": flags}
    )
    return {"signal": signal.astype(np.int16)} | {
        k: v.astype(np.uint8)[:, None] for k, v in states.items()
    }


def _bnci2014_008(rng, name):
    signal, codes, flags = characters(rng, "GATTO", 64, 256, 8)
    channels = np.array(["Fz", "Cz", "Pz", "Oz", "P3", "P4", "PO7", "PO8"], object)
    y, trial = (codes > 0) + flags.astype(np.uint8), 1 + codes.shape[1] * np.arange(5)
    return {
        "data": {
            "X": np.vstack(signal),
            "y": y.ravel(),
            "y_stim": codes.ravel(),
            "trial": trial,
            "channels": channels,
        }
    }


def _bnci2015_003(rng, name):
    def session(text):
        signal, codes, flags = (np.concatenate(a) for a in characters(rng, text, 20, 256, 8))
        rows = np.pad(np.c_[np.zeros(len(codes)), signal, codes, flags].T, ((0, 0), (2000, 0)))
        rows[1:9, :2000] = 20_000 * np.exp(-np.arange(2000) / 150)  # the amplifier's transient
        return rows

    return {name.removesuffix(".mat"): {"train": session("LUKAS"), "test": session("WATER")}}


def _wang2016(rng, name):
    """Two blocks, cut after 1.6 s of flicker."""
    data = noise(rng, 525, 64 * 40 * 2, [125], 250).reshape(525, 64, 40, 2)
    hertz = 8 + np.arange(40) % 8 + 0.2 * (np.arange(40) // 8)
    flicker = 30 * np.sin(2 * np.pi * np.outer(np.arange(400) / 250, hertz))
    data[125:, 61] += flicker[..., None]
    return {"data": data.transpose(1, 0, 2, 3)}


def _imagery(rng, source, name):
    n_channels, rate, cue, classes, runs = IMAGERY[source]

    def run(n_trials):
        markers = rate * (1 + 9 * np.arange(n_trials))
        return {
            "X": noise(rng, rate * (2 + 9 * n_trials), n_channels, markers + cue * rate, rate),
            "trial": markers + 1,
            "y": np.arange(n_trials) % len(classes) + 1,
            "fs": rate,
            "classes": np.array(classes, object),
            "artifacts": np.zeros(n_trials, int),
            "age": 25,
            "gender": "female",
        }

    structs = [run(0)] * 3 * (source == "bnci2014_001") + [run(4) for _ in range(runs[name[-5]])]
    return {"data": np.array(structs, object)}


MATS = {
    "bci2_iib": _bci2_iib,
    "bnci2014_008": _bnci2014_008,
    "bnci2015_003": _bnci2015_003,
    "wang2016": _wang2016,
}


@contextmanager
def serving(handler):
    """The address of a server on loopback."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
