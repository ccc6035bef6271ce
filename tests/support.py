"""Datasets as a user's config would give them, and the workflow as a user would run it."""

import os
import re
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import mne
import numpy as np
import torch
import yaml

from bcirobust.decoders.design import Design
from bcirobust.imagery import prepare as imagery
from bcirobust.imagery.classical import Tangent
from bcirobust.imagery.front_end import FrontEnd
from bcirobust.imagery.training import Training
from bcirobust.registry import ATTACKS, SPELLERS, VICTIMS
from bcirobust.settings import SPELLER_SETTINGS
from bcirobust.speller.p300.speller import P300Speller
from bcirobust.speller.ssvep.speller import SsvepSpeller
from bcirobust.workflow.plan import Plan

ROOT = Path(__file__).parents[1]


def plan(overlay=None, files=()):
    return Plan(ROOT / "config.yaml", overlay or {}, files)


def dataset(**entry):
    entry = {key: str(value) if isinstance(value, Path) else value for key, value in entry.items()}
    return plan({"studies": {"s": {"datasets": {"d": entry}}}}).dataset("s", "d")


def prepared(found, subject=None, recipe="tuned", model="eegnet"):
    """(train, test, receipt) for a speller, (trials, receipt) for imagery; after the front end."""
    one = found.subjects[subject or found.showcase()]
    if found.paradigm == "imagery":
        trials, receipt = imagery.prepare(one.recordings(), one.entry, found.window, one.name)
        settings = found.settings.recipe_settings[recipe]
        return FrontEnd.of(Design.named(model), settings, trials.channels, trials.rate)(
            trials
        ), receipt
    paradigm = SPELLERS[found.paradigm]
    train, test, receipt = paradigm.prepare.load()(
        one.recordings(), one.entry, found.settings, one.name
    )
    front_end = paradigm.front_end.load().fit(train, sorted(train.channels), found.settings)
    return front_end(train), front_end(test), receipt


def counted(receipt):
    """Trials used for training, used for testing, and left out."""
    used = [sum(c.n_used for c in receipt.counts if c.part == part) for part in ("train", "test")]
    return *used, sum(count.n_left_out for count in receipt.counts)


def noted(receipt):
    return "\n".join(receipt.notes)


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
    fitted = VICTIMS[paradigm][victim].load().fitted(train)
    speller = P300Speller if paradigm == "p300" else SsvepSpeller
    return speller(fitted, train), speller(fitted, test)


def tangent_space(training, scored):
    return Tangent.fit(training).probabilities(scored.signals)


def settings_of(speller, **changes):
    return SPELLER_SETTINGS[speller.trials.paradigm](**changes)


def craft(speller, spr_db, attack="margin", **changes):
    settings = settings_of(speller, **{"steps": 100} | changes)
    return ATTACKS[speller.trials.paradigm][attack].load()(speller, [spr_db], settings)[spr_db]


def detector_of(speller):
    return SPELLERS[speller.trials.paradigm].detector.load().of(speller, settings_of(speller))


def user_score(speller):
    return np.mean(speller.clean()[-1].typed[:, 0] == speller.trials.labels)


def attacker_score(speller, templates, delay=0):
    typed = speller.attacked(templates, delay)[-1].typed
    return np.mean(typed == np.arange(typed.shape[1]))


def recipe(name="tuned", **changes):
    return simulated("imagery").settings.recipe_settings[name].model_copy(update=changes)


def training(model="eegnet", name="tuned", **changes):
    return Training(Design.named(model), recipe(name, **changes), False, torch.device("cpu"))


def simulated_raw(paradigm, subject=1, **options):
    """The simulator's runs in a row, with a pause between them, as a continuous MNE recording."""
    found = simulated(paradigm, subjects=[subject], **options).subjects[str(subject)]
    runs = [recording.content for recording in found.recordings()]
    rate, pause = runs[0].info["sfreq"], round(runs[0].info["sfreq"])
    parts = [np.pad(run.get_data("eeg"), ((0, 0), (pause, pause)), "reflect") for run in runs]
    starts = np.cumsum([0, *(part.shape[1] for part in parts)]) + pause
    info = mne.create_info(runs[0].copy().pick("eeg").ch_names, rate, "eeg")
    raw = mne.io.RawArray(1e-6 * np.hstack(parts), info, verbose="error")
    for start, run in zip(starts, runs, strict=False):
        marks = run.annotations
        raw.annotations.append(start / rate + marks.onset, 0, marks.description)
        if paradigm == "p300":
            raw.annotations.append(
                (start + np.flatnonzero(run.get_data("misc"))) / rate, 0, "target"
            )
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
        timeout=3000,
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
