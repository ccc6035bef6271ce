"""The scorecard, what stands before it, and the console, from tables with known answers."""

import logging
import re

import numpy as np
import pandas as pd
import pytest

from bcirobust.perturbations.faults import FAULTS
from bcirobust.reporting.figures import imagery as figures
from bcirobust.reporting.figures.theme import Inputs
from bcirobust.reporting.report import imagery, scorecard
from bcirobust.reporting.report.caveats import caveats
from bcirobust.reporting.report.glossary import TERMS, Reader
from bcirobust.reporting.tables.display import formatter
from bcirobust.reporting.tables.scorecard import scorecard as build
from bcirobust.workflow.console import Progress
from known import DATASET, facing, falling, fold, imagery_tables, speller_tables
from support import ROOT

RECEIPT = {"subject": "1", "counts": [{"n_left_out": 0}], "dropped": []}
SOUND = {"receipts": [RECEIPT], "unshared": []}


def card_of(tables, paradigm="ssvep"):
    for name in ("fault_summary", "imagery_robustness", "speller_robustness"):
        tables.setdefault(name, pd.DataFrame(columns=list(DATASET)))
    return build({paradigm: tables})


def texts(card):
    return [cell.text for cell in scorecard.cells(next(card.itertuples()))]


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ({}, "0.56 µV, 25.0 dB"),
        ({"rms": np.nan}, "25.0 dB"),
        ({"access": "labels"}, "0.56 µV, 25.0 dB, weak evidence"),
        ({"attacks": {"margin": falling(20), "jitter": falling(30)}}, "0.32 µV, 30.0 dB"),
        ({"attacks": {"margin": falling(60)}}, "weaker than 40 dB"),
        ({"attacks": {"margin": falling(0)}}, "none down to 10 dB"),
        ({"attacks": {"margin": falling(0)}, "access": "labels"}, "unknown"),
        ({"works": False}, "unknown"),
        ({"clean": 0.25}, "at chance"),
    ],
)
def test_the_template_is_the_strongest_attacks_and_no_figure_is_given_that_is_void(keys, text):
    assert texts(card_of(speller_tables(facing(**keys))))[1] == text


def test_a_decoder_does_not_hold_if_one_subject_falls_and_says_for_how_many_a_mean_stands():
    halves = {"1": 12, "2": 0, "3": 0}
    results = [facing(subject=s, attacks={"margin": falling(h)}) for s, h in halves.items()]
    card = card_of(speller_tables(*results, facing(subject="4", clean=0.25)))
    template = scorecard.cells(next(card.itertuples()))[1]
    assert template.text == "12.0 dB for the weakest subject"
    assert template.detail.endswith("3 of 4 subjects")
    assert scorecard.what_matters_most(card).endswith("than the EEG for some subjects.")


def test_a_decoder_that_was_trained_elsewhere_is_called_so():
    tables = imagery_tables(fold("trained", 0.8, model="deployed"), protocols=["loso"])
    assert (
        scorecard.name_of(next(card_of(tables, "imagery").itertuples())).detail
        == "trained elsewhere"
    )


def test_the_sentence_names_the_weakest_decoder_and_the_worst_fault():
    tables = speller_tables(
        *(
            facing(v, s, attacks={"margin": falling(half)})
            for v, half in (("cca", 25), ("fbcca", 31))
            for s in "12"
        )
    )
    faults = {"decoder": "cca", "severity": 2, "at_chance": False, "fault": ["pop", "blink"]}
    faults |= {"n_subjects": 1}
    faults |= {"loss": [0.1, 0.3], "loss_low": 0.05, "loss_high": 0.4}
    tables["fault_summary"] = pd.DataFrame(DATASET | faults).assign(
        reason=pd.array([None] * 2, "str")
    )
    assert scorecard.what_matters_most(card_of(tables)) == (
        "The easiest to take over is fbcca, with a template 31 dB weaker than the EEG (0.28 µV); "
        "under blinks, cca loses 30.0 points."
    )
    tables["fault_summary"].loc[0, "reason"] = "stops: so"
    assert "under electrode pops, cca gives no answer." in scorecard.what_matters_most(
        card_of(tables)
    )
    assert scorecard.FAULTS.keys() == FAULTS.keys()


@pytest.mark.parametrize(
    ("folds", "sentence"),
    [
        ([("within", 0.9), ("loso", 0.7)], "A new person costs eegnet most, 20.0 points."),
        ([("within", 0.9), ("loso", 0.5)], "On a new person, eegnet falls to chance."),
        ([("within", 0.9)], "The lowest clean score is that of eegnet, 90%."),
        ([("within", 0.5)], "Every decoder is at chance on clean trials, so none can be rated."),
    ],
)
def test_the_sentence_without_attacks_or_faults(folds, sentence):
    card = card_of(imagery_tables(*(fold(*one) for one in folds)), "imagery")
    assert scorecard.what_matters_most(card) == sentence
    assert scorecard.what_matters_most(card[:0]) == "No decoder has a result."


def test_whatever_voids_a_number_is_a_caveat():
    tables = imagery_tables(fold("within", 0.5, labels="ab" * 5))
    tables["imagery_shortcuts"] = pd.DataFrame(DATASET | {"control": ["eyes"], "is_shortcut": True})
    lossy = RECEIPT | {"counts": [{"n_left_out": 3}], "dropped": ["Cz"]}
    audit = {"receipts": [lossy], "unshared": ["Pz"]}
    assert list(caveats(tables, card_of(tables, "imagery"), audit, ["mine"])) == [
        "mine failed, and has no row.",
        "At chance: eegnet for subject 1.",
        "A shortcut: the channels beside the eyes can tell the class alone.",
        "Only 10 test trials, so the figures are rough.",
        "3 trials left out, of subject 1.",
        "Channels left out for subject 1: Cz.",
        "Channels left out across subjects, since some lack them: Pz.",
    ]
    sound = speller_tables(facing())
    assert list(caveats(sound, card_of(sound), SOUND, [])) == []


def test_a_hundred_subjects_give_short_sentences_and_a_figure_that_names_each(tmp_path):
    tables = imagery_tables(*(fold("loso", 0.4 + s / 200, f"{s:03}") for s in range(100)))
    assert list(caveats(tables, card_of(tables, "imagery"), SOUND, [])) == [
        "At chance: eegnet for 38 of 100 subjects."
    ]
    assert max(map(len, [*imagery.warnings(tables), *imagery.findings(tables)])) < 220
    tables["imagery_scores"].to_parquet(path := tmp_path / "scores.parquet")
    (axes,) = figures.subjects(Inputs({"imagery_scores": path}, [], None)).axes
    assert len({label.get_text() for label in axes.get_xticklabels()}) == 100


def test_a_column_has_one_number_format():
    sizes = pd.Series([1, 0.125, 300])
    assert list(map(formatter("size", sizes), sizes)) == ["1.0", "0.1", "300.0"]


def test_a_term_that_was_explained_only_in_a_fold_is_explained_again():
    reader = Reader()
    seen = [list(reader.new_terms("the ITR", is_folded)) for is_folded in (True, False, False)]
    assert seen == [["ITR"], ["ITR"], []]


def test_the_manuals_glossary_is_the_reports():
    rows = re.findall(
        r"^\| (.+?) \| (.+) \|$", (ROOT / "docs/glossary.md").read_text(), re.MULTILINE
    )
    assert {term: meaning.lower() for term, meaning in rows[1:]} == {
        term: entry["meaning"].lower() for term, entry in TERMS.items()
    }


def test_the_console_hides_routine_keeps_errors_and_weighs_the_jobs_that_are_left():
    progress = Progress({1: "figure", 2: "curve"})

    def passes(**facts):
        return progress.filter(logging.makeLogRecord(facts))

    assert not passes(event="job_info")
    assert not passes(event="job_finished", job_id=1)
    assert passes(event="job_error")
    assert passes(msg="Error: decoder mine")
    assert progress.line(seconds=30) == "1 of 2 jobs done, about 5 min left"
