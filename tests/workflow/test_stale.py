"""A report stands on the files and versions that made it, and on nothing left from before."""

import json

import numpy as np
import pytest

from support import jobs, snakemake, write_config

VICTIM = """
from dataclasses import dataclass

import numpy as np

import helper
from bcirobust.speller.ssvep.cca import Cca


@dataclass(frozen=True)
class Mine(Cca):
    @classmethod
    def fit(cls, trials):
        return super().fit(trials, harmonics=helper.FIRST + int(np.load("more" + ".npy")[0]))


UNSEEN = "weights.safetensors"
"""


def config(subjects, victims):
    entry = {
        "source": "simulated",
        "paradigm": "ssvep",
        "subjects": subjects,
        "n_classes": 4,
        "n_trials": 12,
    }
    brief = {
        "attacks": ["sinusoid"],
        "noise_runs": 1,
        "faults": [],
        "budgets_db": [],
        "delays_ms": [],
        "transfer": False,
    }
    return {"studies": {"mine": {"datasets": {"d": entry}, "ssvep": brief | {"victims": victims}}}}


def test_a_change_to_what_a_users_victim_loads_refits_it(tmp_path):
    (tmp_path / "lab.py").write_text(VICTIM)
    (tmp_path / "helper.py").write_text("FIRST = 1")
    for number in (1, 2):
        np.save(tmp_path / f"v{number}.npy", [1] * number)
    (tmp_path / "more.npy").symlink_to("v1.npy")
    write_config(tmp_path, config([1], ["lab:Mine"]))
    snakemake(tmp_path, target := "results/mine/models/d/lab:Mine/1.pt")
    changes = {
        "helper.py": lambda path: path.write_text("FIRST = 1\nSIGN = -1"),
        "more.npy": lambda path: (path.unlink(), path.symlink_to("v2.npy")),
        "weights.safetensors": lambda path: path.write_text("new"),
    }
    for name, change in changes.items():
        assert jobs(snakemake(tmp_path, target, "-n")) == {}, name
        before = (tmp_path / target).read_bytes()
        change(tmp_path / name)
        assert jobs(snakemake(tmp_path, target)) == {"fit": 1}, name
        # Else Snakemake would take later jobs for current. A named file is in their params anyway.
        assert (tmp_path / target).read_bytes() != before or name == "weights.safetensors"


@pytest.fixture(scope="module")
def narrowed(tmp_path_factory):
    """The results after a subject and a victim were removed, and NumPy was upgraded."""
    folder = tmp_path_factory.mktemp("narrowed")
    write_config(folder, config([1, 2], ["cca", "fbcca"]))
    kept, removed = (
        "results/mine/templates/d/1/cca",
        ["results/mine/templates/d/2/cca", "results/mine/templates/d/1/fbcca"],
    )
    snakemake(folder, *(f"{path}/sinusoid.npz" for path in (kept, *removed)))
    for job, number in (("1/cca", "1.26.0"), ("2/cca", "1.11.0")):
        entry = json.loads(
            (path := folder / f"results/mine/work/.ledger/fit/d/{job}.json").read_text()
        )
        path.write_text(json.dumps(entry | {"versions": {"numpy": number}}))
    (folder / "results/mine/templates/notes.txt").write_text("mine")
    write_config(folder, config([1], ["cca"]))
    snakemake(folder)
    return folder


def test_outputs_of_a_removed_subject_or_victim_are_set_aside(narrowed):
    def templates(folder):
        return sorted(str(p.relative_to(folder)) for p in folder.rglob("*") if p.is_file())

    study = narrowed / "results/mine"
    assert templates(study / "templates") == ["d/1/cca/sinusoid.npz", "notes.txt"]
    assert templates(study / "outdated/templates") == [
        "d/1/fbcca/sinusoid.npz",
        "d/2/cca/sinusoid.npz",
    ]
    assert "Nothing to be done" in snakemake(narrowed)


def test_provenance_has_the_versions_that_made_the_numbers(narrowed):
    page = (narrowed / "results/mine/report.html").read_text()
    assert f"numpy 1.26.0 and {np.__version__}," in page
    assert "The victims see the band from 7 to 90 Hz, with no mains notch." in page
