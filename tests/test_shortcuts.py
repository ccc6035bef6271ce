"""Control decoders on simulated people, with and without a planted eye movement."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import bcirobust as br
from bcirobust.errors import NotRun
from bcirobust.evaluation.stress import region_scores
from bcirobust.imagery import regions
from bcirobust.reporting.report import shortcuts as report
from bcirobust.reporting.tables import shortcuts as tables
from known import DATASET

CAP = ["Fp1", "Fp2", "F7", "F8", "FC3", "FC4", "C3", "Cz", "C4", "CP3", "CP4", "O1", "O2"]
BRIEF = {"recipe_settings": {"control": {"min_steps": 120}}}


@cache
def people():
    options = {"source": "simulated", "paradigm": "imagery", "n_channels": 64, "n_trials": 100}
    parts = [part for s in (1, 2) for part in br.prepare(subjects=[s], n_classes=2, **options)]
    rows = [parts[0].channels.index(name) for name in CAP]
    return [replace(p, signals=p.signals[:, rows], channels=tuple(CAP)) for p in parts]


def glancing(trials, at=1.5):
    """Towards the cued side, about `at` seconds after the cue, and slowly back."""
    pattern = np.array([{"F7": 1, "Fp1": 0.4, "Fp2": -0.4, "F8": -1}.get(c, 0) for c in CAP])

    def change(trial, signal):
        seconds = trials.window[1] + np.arange(-signal.shape[1], 0) / trials.rate
        since = seconds - at - np.random.default_rng(trial).uniform(0, 0.3)
        course = 80 * (since > 0) * np.exp(-since.clip(0))
        return signal + (1 - 2 * trials.labels[trial]) * np.outer(pattern, course)

    return trials.changed(change)


def said(shortcuts=None, regions=None):
    given = {"imagery_shortcuts": shortcuts, "imagery_regions": regions}
    own = defaultdict(pd.DataFrame, {name: t for name, t in given.items() if t is not None})
    return list(report.warnings(own)), " ".join(report.findings(own))


def test_motor_sources_alone_give_no_shortcut():
    table = br.shortcuts(people(), protocols=["loso_all"], **BRIEF)
    assert table.set_index("control").accuracy["motor"] > 0.65
    assert table.reason.isna().all()
    warnings, findings = said(table)
    assert (warnings, findings.endswith("None of these is a shortcut.")) == ([], True)


def test_a_planted_eye_movement_is_found_and_does_not_leak_back_before_the_cue():
    table = br.shortcuts([glancing(p, at=0) for p in people()], protocols=["loso_all"], **BRIEF)
    assert list(table.control[table.is_shortcut]) == ["eyes", "first_second"]
    assert table.set_index("control").at_chance["before_cue"]
    assert said(table)[0][0].startswith("Shortcut: from the channels beside the eyes alone")


def test_a_blink_for_one_class_is_found_although_it_has_no_side():
    def blinking(trials):
        def change(trial, signal):
            signal[:4, -500:-450] += 80 * trials.labels[trial] * np.hanning(50)
            return signal

        return trials.changed(change)

    table = br.shortcuts([blinking(p) for p in people()[:2]], **BRIEF)
    assert list(table.control[table.is_shortcut]) == ["eyes"]


def test_within_keeps_each_persons_channels_and_a_late_window_has_no_first_second():
    rows = [CAP.index(name) for name in ("C3", "C4")]
    small = [replace(p, signals=p.signals[:, rows], channels=("C3", "C4")) for p in people()[2:]]
    late = [replace(p, window=(2, 4)) for p in (*people()[:2], *small)]
    hasty = {"control": {"min_steps": 1, "epochs_within": 1}}
    table = br.shortcuts(late, protocols=["within"], recipe_settings=hasty)
    findings = said(table)[1]
    assert re.search(r"beside the eyes \d+% for 1 of 2 subjects", findings)
    assert "These trials cannot rule out a shortcut in the channels beside the eyes" in findings
    assert "not run, since the window starts after the first second: first_second" in findings


def test_a_decoder_that_reads_the_eyes_falls_without_them_and_not_without_the_motor_channels():
    shuffled = np.random.default_rng(0).permutation  # so that only the eyes carry the class
    train, test = (glancing(replace(p, labels=shuffled(p.labels))) for p in people()[:2])
    decoder = br.fit("eegnet", train, recipe="control", **BRIEF)
    labels = DATASET | {"model": "eegnet", "recipe": "control", "protocol": "within"}
    table = tables.regions(region_scores([(labels, decoder)], test).assign(subject="1"))
    loss = table.query("subject == 'all'").set_index("region").loss
    assert loss["eyes"] > 0.3 > 0.1 > loss[["motor", "occipital", "first_second"]].max()
    assert "with one part taken away: the channels beside the eyes -" in said(regions=table)[1]


def test_what_a_montage_or_epochs_cannot_support_is_listed_as_not_run():
    rows = [CAP.index(name) for name in ("C3", "C4")]
    epochs = [
        replace(p, signals=p.signals[:, rows], channels=("C3", "C4"), lengths=0 * p.lengths + 1000)
        for p in people()[:2]
    ]
    table = br.shortcuts(epochs, recipe_settings={"control": {"min_steps": 1, "epochs_within": 1}})
    assert list(table.control[table.accuracy.isna()]) == ["eyes", "occipital", "before_cue"]
    findings = said(table)[1]
    assert "not run, since the trials do not hold a second of signal before the cue" in findings
    with pytest.raises(NotRun, match="no other channel"):
        regions.without("motor", epochs[0], ["C3", "C4"])
    with pytest.raises(br.InputError, match="training and test trials"):
        br.shortcuts(epochs[:1])


def test_regions_go_by_electrode_names_however_they_are_spelled():
    names = ["Fp1.", "EEG F8-REF", "F3", "FT7", "T7", "fc3", "CPz", "PO7", "Iz", "P3", "ch1"]
    assert [regions.channels_of(place, names) for place in regions.PLACES] == [
        ["Fp1.", "EEG F8-REF"],
        ["PO7", "Iz"],
        ["fc3", "CPz"],
    ]


@pytest.mark.parametrize(
    ("accuracies", "words"),
    [
        (
            {"motor": 0.8, "eyes": 0.78},
            "eyes alone, a control decoder scores 78% (within), as much",
        ),
        ({"motor": 0.8, "eyes": 0.75}, None),
        ({"motor": 0.52, "occipital": 0.56}, None),
        ({"motor": None, "all": 0.7, "occipital": 0.7}, "as much as from all channels (70%)"),
        ({"motor": 0.9, "before_cue": 0.65}, "scores 65% (within), where chance is 50%. The class"),
        ({"motor": 0.5, "eyes": 0.9}, "more than from the motor channels (50%)"),
    ],
    ids=["as much", "less", "noise", "no motor channels", "before the cue", "more"],
)
def test_what_counts_as_a_shortcut(accuracies, words):
    labels, frames = np.resize(["a", "b"], 200), []
    for control, accuracy in ({"all": 0.8} | accuracies).items():
        is_right = np.arange(200) < round(200 * (accuracy or 0))
        trials = {"label": labels, "predicted": np.where(is_right, labels, "c"), "is_test": True}
        keys = {"control": control, "protocol": "within", "subject": "1"}
        frames.append(pd.DataFrame(DATASET | keys | trials | {"reason": None if accuracy else "x"}))
    warnings, _ = said(tables.shortcuts(pd.concat(frames), {"d": {"protocols": ["within"]}}))
    assert [words in warning for warning in warnings] == [True] * bool(words)


def test_on_eegmmidb_the_eyes_are_a_shortcut(recordings):
    path, hands = recordings / "eegmmidb/S{subject}R{run}.edf", {"T1": "left", "T2": "right"}
    parts = [
        part
        for subject in (1, 2, 4, 5, 7, 8, 10, 11, 13, 14, 16, 17, 19, 20, 22, 23)
        for part in br.prepare(path, paradigm="imagery", subject=subject, events=hands)
    ]
    table = br.shortcuts(parts, protocols=["loso_all"]).set_index("control")
    assert table.is_shortcut["eyes"], table.accuracy
