"""Datasets as a user's config would give them, and the workflow as a user would run it."""

import os
import re
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import mne
import numpy as np
import yaml

from bcirobust.config import folds
from bcirobust.config.plan import Plan
from bcirobust.imagery import preprocess
from bcirobust.imagery.recipe import Recipe
from bcirobust.registry import SPELLERS, VICTIMS
from bcirobust.sources.screening import read_runs

ROOT = Path(__file__).parents[1]


def plan(overlay=None, files=()):
    return Plan(ROOT / "config.yaml", overlay or {}, files)


def dataset(**entry):
    entry = {key: str(value) if isinstance(value, Path) else value for key, value in entry.items()}
    return plan({"studies": {"s": {"datasets": {"d": entry}}}}).dataset("s", "d")


def prepared(found, subject=None, recipe="tuned"):
    """(train, test, notes) for a speller, (trials, notes) for imagery."""
    one = found.subjects[subject or found.showcase]
    if found.paradigm == "imagery":
        return preprocess.prepare(
            one, **folds.preparation_settings(found, folds.preparation(found, recipe))
        )
    entry = SPELLERS[found.paradigm].prepare
    return entry.load()(one, **{key: found.settings[key] for key in entry.settings})


def simulated(paradigm, **options):
    return dataset(**{"source": "simulated", "paradigm": paradigm, "subjects": [1]} | options)


@cache
def p300_trials():
    return prepared(simulated("p300", n_channels=8, n_trials=15, n_repeats=5))[:2]


@cache
def ssvep_trials():
    return prepared(simulated("ssvep", n_classes=6, n_trials=36, ssvep={"calibration_blocks": 2}))[
        :2
    ]


@cache
def spellers(paradigm, victim):
    """The victim facing the training trials, and facing the test trials."""
    train, test = p300_trials() if paradigm == "p300" else ssvep_trials()
    return facing(paradigm, victim, train, test)


def facing(paradigm, victim, train, test):
    fitted, speller = VICTIMS[paradigm][victim].load().fit(train), SPELLERS[paradigm].speller.load()
    return speller(fitted, train), speller(fitted, test)


def user_score(speller):
    return np.mean(speller.clean()[-1].typed[:, 0] == speller.trials.labels)


def attacker_score(speller, templates, delay=0):
    typed = speller.attacked(templates, delay)[-1].typed
    return np.mean(typed == np.arange(typed.shape[1]))


def recipe(name="tuned", model="eegnet", **changes):
    settings = simulated("imagery").settings["recipe_settings"][name]
    return replace(Recipe(**folds.training_settings(settings, model, "within")), **changes)


def simulated_raw(paradigm, subject=1, **options):
    """The simulator's runs in a row, with a pause between them, as a continuous MNE recording."""
    runs = read_runs(simulated(paradigm, subjects=[subject], **options).subjects[str(subject)])
    rate, pause = runs[0].rate, round(runs[0].rate)
    parts = [np.pad(run.signals, ((0, 0), (pause, pause)), "reflect") for run in runs]
    starts = np.cumsum([0, *(part.shape[1] for part in parts)]) + pause
    onsets = [start + run.onsets for start, run in zip(starts, runs, strict=False)]
    raw = mne.io.RawArray(
        1e-6 * np.hstack(parts), mne.create_info(runs[0].channels, rate, "eeg"), verbose="error"
    )
    raw.set_annotations(
        mne.Annotations(np.hstack(onsets) / rate, 0, np.hstack([run.events for run in runs]))
    )
    if paradigm == "p300":
        targets = np.hstack(onsets)[np.hstack([run.is_target for run in runs])]
        raw.annotations.append(targets / rate, 0, "target")
    return raw


def saved(raw, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    raw.save(path, fmt="double", overwrite=True, verbose="error")
    return path


def write_config(folder, config):
    (folder / "mine.yaml").write_text(yaml.safe_dump(config, sort_keys=False))


def snakemake_command(*arguments, workflow=ROOT):
    return [
        sys.executable,
        "-m",
        "snakemake",
        *arguments,
        "--snakefile",
        str(workflow / "Snakefile"),
    ]


def run(command, folder, check=True, **environment):
    """The command's output. Its home is a folder of its own, so that any write there shows."""
    (home := folder / "home").mkdir(exist_ok=True)
    environment = os.environ | {"HOME": str(home)} | environment
    done = subprocess.run(
        command,
        cwd=folder,
        env=environment,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=1500,
    )
    assert (done.returncode == 0) == check, done.stdout[-6000:]
    return done.stdout


def snakemake(folder, *arguments, workflow=ROOT, check=True):
    config = ["--configfile", "mine.yaml"] if (folder / "mine.yaml").exists() else []
    return run(
        snakemake_command(*arguments, "--cores", "2", *config, workflow=workflow), folder, check
    )


def jobs(output):
    """How many jobs of each rule Snakemake's first table of job stats lists, targets aside."""
    table = output.partition("Job stats:")[2].partition("\ntotal")[0]
    counts = Counter(
        {rule: int(n) for rule, n in re.findall(r"^(\w+) +(\d+)$", table, re.MULTILINE)}
    )
    return {rule: n for rule, n in counts.items() if rule not in ("all", "mine")}
