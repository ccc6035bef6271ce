"""The public datasets: their files, where they come from, and how they are coded."""

import string
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

BNCI = "https://lampx.tugraz.at/~bci/database"
BNCI_CACHE = "MNE-bnci-data/~bci/database"  # moabb's layout, so that the two can share a cache


@dataclass(frozen=True)
class PublicSource:
    paradigm: str
    reader: str
    subjects: tuple[str, ...]
    file_names: Callable[[str], list[str]]
    """Of one subject."""
    url: str
    """Of the folder that holds the files."""
    cache_folder: str
    presets: dict[str, Any] = field(default_factory=dict)
    sha256: dict[str, str] = field(default_factory=dict)
    variable: str | None = "data"
    """That a `.mat` file must hold to be accepted."""
    unpacked: Callable[[str], list[str]] | None = None
    """The files that may stand in for an archive."""
    note: str = ""
    earlier_folders: tuple[str, ...] = ()
    """Where moabb 1.4 kept the files."""


def _numbers(numbers: Iterable[int]) -> tuple[str, ...]:
    return tuple(map(str, numbers))


def _bnci(
    paradigm: str,
    reader: str,
    folder: str,
    subjects: Iterable[int],
    names: Callable[[int], list[str]],
    **rest: Any,
) -> PublicSource:
    return PublicSource(
        paradigm,
        f"bcirobust.recordings.public.{reader}",
        _numbers(subjects),
        lambda subject: [f"{name}.mat" for name in names(int(subject))],
        f"{BNCI}/{folder}",
        f"{BNCI_CACHE}/{folder}",
        earlier_folders=(f"MNE-bnci-data/database/data-sets/{folder}",),
        **rest,
    )


def _moabb(
    name: str,
    n_subjects: int,
    names: Callable[[int], list[str]],
    note: str = "",
    **split: list[str],
) -> PublicSource:
    year, number = name.removeprefix("BNCI").split("_")
    subjects, presets = range(1, n_subjects + 1), {"name": name, **split}
    return _bnci(
        "imagery",
        "moabb_sets:read_downloaded",
        f"{number}-{year}",
        subjects,
        names,
        presets=presets,
        note=note,
    )


WADSWORTH = {
    "matrix": ["ABCDEF", "GHIJKL", "MNOPQR", "STUVWX", "YZ1234", "56789_"],
    "code_order": "columns_first",
}
_WANG_KEYS = [*string.ascii_uppercase, *string.digits, "␣", ",", ".", "⌫"]
_WANG_SUMS = files(__package__).joinpath("wang2016.sha256").read_text().split()

PUBLIC = {
    "bci3_ii": PublicSource(
        "p300",
        "bcirobust.recordings.public.wadsworth:read_bci3_ii",
        ("A", "B"),
        lambda _: ["BCI_Comp_III_Wads_2004.zip"],
        "https://www.bbci.de/competition/download/competition_iii/albany",
        "bci3_ii",
        WADSWORTH | {"test_sessions": ["test"]},
        unpacked=lambda subject: [f"Subject_{subject}_{part}.mat" for part in ("Train", "Test")],
    ),
    "bnci2014_008": _bnci(
        "p300",
        "bnci_p300:read_bnci2014_008",
        "008-2014",
        range(1, 9),
        lambda n: [f"A{n:02}"],
        presets=WADSWORTH | {"test_share": 14 / 35},
    ),
    "bnci2015_003": _bnci(
        "p300",
        "bnci_p300:read_bnci2015_003",
        "003-2015",
        range(3, 11),
        lambda n: [f"s{n}"],
        presets={
            "matrix": ["ABCDEF", "GHIJKL", "MNOPQR", "STUVWX", "YZ0123", "456789"],
            "code_order": "columns_first",
            "test_sessions": ["test"],
        },
        variable=None,
        note="Subjects 1 and 2 are left out: they flash single characters, not rows and columns.",
    ),
    "wang2016": PublicSource(
        "ssvep",
        "bcirobust.recordings.public.wang2016:read",
        _numbers(range(1, 36)),
        lambda subject: [f"S{subject}.mat"],
        "https://zenodo.org/records/14865172/files",
        "MNE-wang-data/zenodo/14865172",
        {
            "events": {str(k): round(8 + k % 8 + 0.2 * (k // 8), 1) for k in range(40)},
            "characters": {str(k): key for k, key in enumerate(_WANG_KEYS)},
            "n_columns": 8,
        },
        dict(zip(_WANG_SUMS[1::2], _WANG_SUMS[::2], strict=True)),
        earlier_folders=tuple(
            f"MNE-wang-data/{name}/14865172/files" for name in ("record", "records")
        ),
    ),
    "bnci2014_001": _moabb(
        "BNCI2014_001", 9, lambda n: [f"A{n:02}T", f"A{n:02}E"], test_sessions=["1test"]
    ),
    "bnci2014_002": _moabb(
        "BNCI2014_002",
        14,
        lambda n: [f"S{n:02}T", f"S{n:02}E"],
        note="The files name no channels: the positions on its maps are moabb's guess.",
        test_runs=["5test", "6test", "7test"],
    ),
    "bnci2014_004": _moabb(
        "BNCI2014_004", 9, lambda n: [f"B{n:02}T", f"B{n:02}E"], test_sessions=["3test", "4test"]
    ),
    "bnci2015_001": _moabb(
        "BNCI2015_001",
        12,
        lambda n: [f"S{n:02}{session}" for session in ("ABC" if 8 <= n <= 11 else "AB")],
        test_sessions=["1B", "2C"],
    ),
}

SIMULATED: dict[str, dict[str, Any]] = {
    "p300": WADSWORTH | {"n_channels": 16, "n_trials": 30, "n_repeats": 15},
    "ssvep": {"n_channels": 9, "n_trials": 72, "n_classes": 12},
    "imagery": {"n_channels": 22, "n_trials": 288, "n_classes": 2},
}
