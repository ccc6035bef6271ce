"""Each kind of verdict and sentence about a speller, from curves with known answers."""

import numpy as np
import pandas as pd
import pytest

from bcirobust.reporting.report import spellers
from known import DATASET, facing, falling, speller_tables

NEVER, ALWAYS = falling(-50), falling(99)


def said(*results):
    return "\n".join(spellers.findings(speller_tables(*results)))


def margin(curve, victim="cca", subject="1", **rest):
    return facing(victim, subject, attacks={"margin": curve}, **rest)


def test_the_headline_has_an_interval_and_microvolts():
    result = margin(falling(25), spread=2)
    (row,) = speller_tables(result)["speller_robustness"].itertuples()
    # Within the curves' straight part, the crossing is the mean of the trials' own.
    error = 1.96 * np.linspace(-2, 2, 40).std() / np.sqrt(40)
    assert (row.spr_at_50_db, row.rms_at_50_uv) == pytest.approx((25, 10 ** (1 - 25 / 20)))
    assert (row.spr_at_50_db_low, row.spr_at_50_db_high) == pytest.approx(
        (25 - error, 25 + error), abs=0.05
    )
    assert (
        "half of the trials at a trial SPR of 25.0 dB (95 % interval 24.6 to 25.4; 0.56 µV RMS)"
        in said(result)
    )


def test_an_unknown_unit_gives_no_microvolts():
    assert "µV" not in said(facing(rms=np.nan))


def test_too_few_trials_give_no_precise_claim():
    words = said(facing(n=3, clean=1))
    assert "roughly 25 dB (about 0.6 µV RMS)" in words
    assert "With 3 test trials, that is no more than a hint." in words


def test_too_coarse_a_grid_gives_no_precise_claim():
    assert "roughly 25 dB (95 % interval 10 to 40; the budgets there are 30 dB apart" in said(
        facing(budgets=[10, 40])
    )


def test_an_interval_that_leaves_the_budgets_says_so():
    assert "to beyond the budgets" in said(margin(falling(39.5), n=8, spread=8))


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (
            margin(NEVER),
            "cca holds at every budget: down to 10 dB, no template takes over more than 0%",
        ),
        (margin(NEVER, works=False), "remains unknown"),
        (margin(ALWAYS), "even the weakest template tried, at 40 dB"),
        (margin(lambda b: 1 - falling(25)(b)), "remains unknown"),
        (facing(attacks={"margin": falling(15), "paper": falling(25)}), "remains unknown"),
        (margin(lambda b: falling(25)(b) * (b > 10)), "at a trial SPR of 25.0 dB"),
        (margin(lambda b: 0.8 * falling(25)(b) * (b > 10)), "remains unknown"),
    ],
    ids=[
        "holds",
        "gets nowhere",
        "falls to all",
        "falls with energy",
        "below the paper's",
        "fails only after it has won",
        "fails before that",
    ],
)
def test_a_curve_that_does_not_cross_is_told_from_a_failed_optimiser(result, words):
    assert words in said(result).splitlines()[0]


def test_a_victim_holds_only_for_every_subject_and_attack():
    assert "but jitter takes over half for subject 1." in said(
        facing(attacks={"margin": NEVER, "jitter": falling(20)})
    )
    words = said(margin(falling(12)), margin(NEVER, subject="2"))
    assert (
        "less than half of all trials down to 10 dB, but margin takes over half for subject 1."
        in words
    )
    assert "remains unknown because of subject 2:" in said(
        facing(), margin(NEVER, subject="2", works=False)
    )


def test_one_budget_gives_no_value_at_a_crossing():
    tables = speller_tables(facing(budgets=[20]))
    assert tables["speller_robustness"].rms_at_50_uv.isna().all()
    assert tables["speller_detection"].detection_at_50.isna().all()


def test_trials_that_all_fall_between_two_budgets_give_that_interval():
    assert "25.0 dB (95 % interval 24.0 to 26.0" in said(margin(falling(25, 0.1), n=5))


@pytest.mark.parametrize(
    ("sizes", "defended", "words"),
    [
        ({"budgets": [10, 40]}, 23.5, "is unknown: the budgets are too far apart"),
        (
            {"budgets": range(10, 42, 4)},
            15,
            "helps. Compared with cca, an attacker who knows it needs roughly +10 dB",
        ),
        ({"n": 3, "clean": 1}, 15, "is unknown: too few test trials"),
    ],
)
def test_far_budgets_or_few_trials_give_no_precise_verdict(sizes, defended, words):
    found = said(facing(**sizes), margin(falling(defended), "ridge_cca", **sizes))
    assert words in found
    assert "the detector catches very roughly 100% of the windows" in found


def test_paired_tests_do_not_rank_a_victim_whose_optimiser_failed():
    results = [facing(subject=s) for s in "123"] + [
        margin(NEVER, "fbcca", s, works=False) for s in "123"
    ]
    assert set(speller_tables(*results)["speller_tests"].measure) == {"user_score"}


def test_a_victim_at_chance_gets_a_warning_and_no_verdict():
    tables = speller_tables(facing(clean=0.25), margin(falling(15), "ridge_cca", clean=0.25))
    assert next(spellers.warnings(tables)).startswith(
        "At chance on clean data: cca, for subject 1."
    )
    assert list(spellers.findings(tables)) == []
    assert tables["speller_robustness"].spr_at_50_db.isna().all()
    assert tables["speller_detection"].detection_at_50.isna().all()
    assert tables["speller_defences"].verdict.tolist() == ["unknown: at chance"]


def test_a_subject_at_chance_is_left_out_of_the_mean_curve():
    tables = speller_tables(facing(), margin(falling(35), subject="2", clean=0.25))
    (row,) = tables["speller_robustness"].query("subject == 'all'").itertuples()
    assert (row.spr_at_50_db, row.n_subjects) == (pytest.approx(25), 1)
    assert "These means include the subjects at chance." in "".join(spellers.findings(tables))
    assert list(spellers.warnings(speller_tables(facing()))) == []


def test_the_scores_sentence_has_chance_and_each_attacks_takeover():
    words = said(facing(attacks={"paper": falling(23), "margin": falling(27)}))
    assert "cca types 90% of the user's characters, where chance is 25%" in words
    assert "take over 25% (paper), 75% (margin)" in words


@pytest.mark.parametrize(
    ("plain", "defended", "words"),
    [
        (
            falling(25),
            falling(15),
            "ridge_cca helps. Compared with cca, an attacker who knows it needs +10.0 dB",
        ),
        (
            falling(25),
            falling(24),
            "ridge_cca fails. Compared with cca, an attacker who knows it needs +1.0 dB",
        ),
        (
            falling(25),
            NEVER,
            "helps. Compared with cca, an attacker who knows it needs at least +15.0 dB",
        ),
        (
            falling(25),
            ALWAYS,
            "fails. Compared with cca, an attacker who knows it does not always need more",
        ),
        (falling(11), NEVER, "is unknown: outside the budgets"),
        (NEVER, NEVER, "is unknown: outside the budgets"),
        (ALWAYS, ALWAYS, "is unknown: outside the budgets"),
        (falling(25), lambda b: 1 - falling(25)(b), "is unknown: the optimiser failed"),
    ],
)
def test_a_defence_is_judged_by_the_attack_on_it(plain, defended, words):
    assert words in said(margin(plain), margin(defended, "ridge_cca", clean=0.85))


@pytest.mark.parametrize(
    ("second", "verdict", "words"),
    [
        (24, "mixed", "works for 1 and fails for 1 of 2 subjects"),
        (19, "helps", "helps all 2 subjects"),
    ],
)
def test_a_defence_helps_only_if_it_does_for_every_subject(second, verdict, words):
    results = [facing(subject=subject) for subject in "12"]
    results += [
        margin(falling(half), "ridge_cca", s, clean=0.85) for s, half in (("1", 13), ("2", second))
    ]
    (row,) = speller_tables(*results)["speller_defences"].query("subject == 'all'").itertuples()
    assert (row.verdict, row.extra_db_at_50) == (verdict, pytest.approx(25 - (13 + second) / 2))
    assert words in said(*results)
    assert "the clean score changes by -5.0 points" in said(*results)


def test_a_subject_whose_verdict_is_in_doubt_still_counts_in_the_mean():
    far = {"budgets": range(10, 42, 4)}
    results = [facing(subject=subject, **far) for subject in "12"]
    results += [margin(falling(half), "ridge_cca", s, **far) for s, half in (("1", 15), ("2", 21))]
    assert "works for 1 and is unknown for 1 of 2 subjects" in said(*results)
    assert "needs roughly +7 dB" in said(*results)


def test_paired_tests_keep_the_subjects_whose_curves_do_not_cross():
    results = [facing(subject=subject) for subject in "123"]
    results += [
        margin(curve, "ridge_cca", s)
        for s, curve in zip("123", [falling(19), NEVER, NEVER], strict=True)
    ]
    (row,) = (
        speller_tables(*results)["speller_tests"].query("measure == 'spr_at_50_db'").itertuples()
    )
    assert (row.n_subjects, row.difference) == (3, pytest.approx((6 + 15 + 15) / 3))


def test_the_detector_is_read_where_each_attack_takes_over_and_reported_at_its_worst():
    attacks = {"paper": falling(21), "margin": falling(27)}
    result = facing(attacks=attacks, caught=dict.fromkeys(attacks, falling(33, 40)))
    table = speller_tables(result)["speller_detection"]
    assert table[["detection_at_50", "detection_at_90"]].to_numpy().ravel() == pytest.approx(
        [0.8, 0.88, 0.65, 0.73], abs=0.011
    )
    assert (
        "Watching cca, with 5% false alarms on clean test windows, the detector catches 65% of the "
        "windows where margin, the strongest attack, takes over half of the trials. No "
        "attack that tries to evade it was run."
    ) in said(result)
    sly = facing(attacks=attacks, caught={"margin": falling(33, 40), "paper": falling(25, 40)})
    assert "half of the trials, and only 60% where paper does." in said(sly)


@pytest.mark.parametrize(
    ("attacks", "words"),
    [
        (
            {"margin": falling(25), "evasive": falling(12)},
            "fails against evasive, which takes over up to 75%",
        ),
        ({"margin": NEVER}, "cannot be rated: no attack takes over half"),
        ({"margin": ALWAYS}, "but a weaker template may still take over"),
    ],
)
def test_the_detectors_other_verdicts(attacks, words):
    assert words in said(facing(attacks=attacks, caught={"evasive": lambda _: 0.1}))


def test_transfer_gives_its_mean_or_why_it_was_not_tried():
    tables = speller_tables(*(facing(subject=subject) for subject in "123"))
    rows = {
        "subject": list("123"),
        "takeover": [0.2, 0.4, np.nan],
        "reason": [None, None, "no channel name in common"],
    }
    keys = DATASET | {
        "victim": "cca",
        "source_subject": "all others",
        "trial_spr_db": 25,
        "repeats": np.nan,
    }
    tables["speller_transfer"] = pd.DataFrame(keys | rows)
    assert list(spellers.findings(tables))[-2:] == [
        "Other people's templates were not tried on cca for subject 3: no channel name in common.",
        "A template crafted on the other subjects alone takes over 30% of cca's trials at 25.0 dB.",
    ]


def test_the_band_and_notch_are_stated_for_each_subject_that_differs():
    front_ends = pd.DataFrame(
        {"subject": ["1", "2"], "high_hz": [48, 90], "notches_hz": ["50", ""]}
    )
    front_ends = front_ends.assign(victim="cca", low_hz=7, filter="zero_phase")
    mine = front_ends.assign(victim="mine", high_hz=30, notches_hz="")
    assert list(spellers.passbands(pd.concat([front_ends, mine])))[1:] == [
        "cca sees the band from 7 to 90 Hz, with no mains notch (subject 2).",
        "mine sees the band from 7 to 30 Hz, with no mains notch.",
    ]
    assert list(spellers.passbands(front_ends)) == [
        "The victims see the band from 7 to 48 Hz, with a notch at 50 Hz for mains hum (subject "
        "1).",
        "The victims see the band from 7 to 90 Hz, with no mains notch (subject 2).",
    ]


def test_the_mean_over_subjects_weighs_them_alike_and_lies_within_its_interval():
    tables = speller_tables(facing(n=100), facing(subject="2", n=10, clean=0.5))
    (row,) = (
        tables["speller_summary"].query("subject == 'all' and perturbation == 'none'").itertuples()
    )
    assert row.user_score_low < row.user_score == pytest.approx(0.7)
    assert row.user_score < row.user_score_high


@pytest.mark.parametrize(
    ("access", "half", "words"),
    [
        ("scores", 25, "only scores from 12,000 queries; one that had them may do with less."),
        ("labels", 25, "only labels from 12,000 queries, so this is weak evidence"),
        ("flat scores", -99, "remains unknown. The attack takes over up to 0% of the trials, but"),
    ],
)
def test_an_opaque_victim_never_looks_robust(access, half, words):
    opaque = [facing("mine", s, access=access, attacks={"margin": falling(half)}) for s in "12"]
    tables = speller_tables(*opaque, *(facing(subject=s) for s in "12"))
    about_mine = " ".join(line for line in spellers.findings(tables) if "mine" in line)
    assert words in about_mine
    assert "holds" not in about_mine
    is_weak = access != "scores"
    assert any("weak evidence" in line for line in spellers.warnings(tables)) == is_weak
    assert ("spr_at_50_db" in set(tables["speller_tests"].measure)) != is_weak
