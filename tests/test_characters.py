"""P300 characters from flashes as they are really marked."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from bcirobust.errors import InputError
from bcirobust.evaluation.scoring import Scored
from bcirobust.speller.p300.lda import Lda
from planted import KEYS, MATRIX, RATE, read, spelled
from support import (
    attacker_score,
    counted,
    craft,
    dataset,
    detector_of,
    facing,
    noted,
    saved,
)

TEXT = "BADGEFICHEAD"
SCATTERED = {"1": "AEI", "2": "BFG", "3": "CDH", "4": "AFH", "5": "BDI", "6": "CEG", "7": "ABC"}
SINGLE = {str(code): key for code, key in enumerate("ABCDEFGHI", start=1)}


def prepare(folder, planted, targets=None, **entry):
    raw = planted.raw()
    if targets is not None:
        raw.annotations.append(targets / RATE, 0, "target")
    source = {"text": TEXT} if targets is None else {"target_events": ["target"]}
    return read(saved(raw, folder / "a_raw.fif"), **MATRIX | source | entry)


def text_of(*parts):
    return "".join(trials.characters[label] for trials in parts for label in trials.labels)


def typed(speller):
    return "".join(speller.trials.characters[key] for key in speller.clean()[-1].typed[:, 0])


@pytest.mark.parametrize("flagged", [False, True], ids=["text", "flags"])
@pytest.mark.parametrize(
    ("spoil", "kept", "counts"),
    [
        (lambda p: p.adding(RATE, 1), TEXT, (8, 4, 1)),
        (lambda p: p.adding(p.onsets[30], p.codes[30]), TEXT, (8, 4, 0)),
        (lambda p: p.without([30]), "B" + TEXT[2:], (7, 4, 1)),
        (lambda p: p.adding(p.onsets[30] + 9, 2), "B" + TEXT[2:], (7, 4, 1)),
        (lambda p: p.without(range(-9, 0)), TEXT[:-1], (8, 3, 1)),
        (lambda p: p.without(range(-20, 0)), TEXT[:-1], (8, 3, 1)),
    ],
    ids=["stray", "twice", "dropped", "extra", "aborted", "aborted at once"],
)
@pytest.mark.parametrize(("pause", "entry"), [(3, {}), (3, {"repeats": 4}), (0, {"repeats": 4})])
def test_a_faulty_marker_costs_no_more_than_its_character(
    flagged, spoil, kept, counts, pause, entry, tmp_path
):
    planted, targets = spelled(TEXT, pause=pause)
    train, test, receipt = prepare(tmp_path, spoil(planted), targets if flagged else None, **entry)
    assert (text_of(train, test), counted(receipt)) == (kept, counts)
    assert typed(facing("p300", "lda", train, test)[1]) == text_of(test)


def test_target_flags_may_come_a_sample_late(tmp_path):
    planted, targets = spelled(TEXT)
    assert text_of(*prepare(tmp_path, planted, targets + np.arange(len(targets)) % 2)[:2]) == TEXT


def test_without_a_pause_the_last_training_character_ends_before_the_first_test_one(tmp_path):
    train, _, _ = prepare(tmp_path, spelled(TEXT, pause=0)[0], repeats=4)
    assert train.rounds.tolist() == [4] * 7 + [3]


def test_pauses_between_rounds_do_not_end_a_character_whose_repeats_are_given(tmp_path):
    planted, _ = spelled("".join(3 * key for key in TEXT), rounds=1)
    train, test, _ = prepare(tmp_path, planted, repeats=3)
    assert (text_of(train, test), set(test.rounds)) == (TEXT, {3})


def test_each_count_of_repeats_takes_the_characters_that_reach_it(tmp_path):
    rounds = [6, 6, 2, 6, 6, 6, 6, 6, 6, 3, 6, 6]
    train, test, receipt = prepare(tmp_path, spelled(TEXT, rounds)[0], p300={"repeats": [2, 5, 10]})
    crafting, speller = facing("p300", "xdawn_riemann", train, test)
    templates = craft(crafting, 5, "margin", steps=10)
    rows = [
        Scored("margin", outcome, speller).by_trial() for outcome in speller.attacked(templates)
    ]
    assert [(own.repeats[0], "".join(own.user_char)) for own in rows] == [
        (2, "HEAD"),
        (5, "HAD"),
        (6, "HAD"),
    ]
    assert "at 5 repeats come from the 3 of 4 test characters" in noted(receipt)
    assert typed(speller) == "HAD"


def test_a_short_character_trains_with_each_of_its_flashes_once(tmp_path):
    train, _, _ = prepare(tmp_path, spelled(TEXT, [6, 2])[0])
    noisy = train.signals.copy()
    noisy[1::2, :, train.onsets[1, 12] :] = 9
    assert len(train.sound_targets) == 4 * (6 + 2) * 6
    torch.testing.assert_close(
        Lda.fit(replace(train, signals=noisy)).weights, Lda.fit(train).weights
    )


def test_more_codes_than_rows_and_columns_are_refused_naming_flash_groups(tmp_path):
    with pytest.raises(InputError, match=r"7 flash like the 6 codes.*`flash_groups`"):
        prepare(tmp_path, spelled(TEXT, groups=SCATTERED)[0])


def test_fewer_codes_than_rows_and_columns_are_refused_naming_the_matrix(tmp_path):
    with pytest.raises(InputError, match="each of the 7 codes comes once; check `matrix`"):
        prepare(tmp_path, spelled(TEXT)[0], matrix=[*KEYS, "JKL"])


@pytest.mark.parametrize("groups", [SCATTERED, SINGLE], ids=["scattered", "single keys"])
@pytest.mark.parametrize("flagged", [False, True], ids=["text", "flags"])
def test_any_flash_groups_are_spelled_attacked_and_watched(groups, flagged, tmp_path):
    planted, targets = spelled(TEXT, groups=groups)
    layout = {"flash_groups": groups, "matrix": None, "code_order": None}
    train, test, receipt = prepare(tmp_path, planted, targets if flagged else None, **layout)
    crafting, speller = facing("p300", "lda", train, test)
    assert (counted(receipt), typed(speller)) == ((8, 4, 0), TEXT[8:])
    templates = craft(crafting, 3, "margin", steps=20)
    assert attacker_score(speller, templates) > 0.8
    added = [
        (crafting.perturbed(t, templates, key) - torch.tensor(train.signals[t])).square().sum()
        for t in range(8)
        for key in range(9)
    ]
    assert 10 * np.log10(crafting.signal_energy / np.mean(added)) == pytest.approx(3, abs=0.05)
    detector = detector_of(crafting)
    watcher = detector.watching(speller)
    responses = watcher.flash_logits(templates[0], watcher.everyone)[0, 0, : len(groups)].numpy()
    by_key = (responses - responses.mean()) @ test.lit[test.codes[0, : len(groups)]]
    assert detector.statistics(watcher, templates)[0, 0] == pytest.approx(by_key.max(), abs=1e-4)


def test_flash_groups_and_a_matrix_have_the_same_keys():
    with pytest.raises(InputError, match="do not both have B, Z"):
        dataset(
            source="recordings",
            paradigm="p300",
            path="x",
            flash_groups={1: "A", 2: "Z"},
            matrix=["AB"],
        )


def test_keys_that_always_flash_together_are_noted(tmp_path):
    groups = {code: keys.replace("I", "").replace("H", "HI") for code, keys in SCATTERED.items()}
    planted, targets = spelled(TEXT, groups=groups)
    train, test, receipt = prepare(tmp_path, planted, targets, flash_groups=groups, text=TEXT)
    assert text_of(train, test) == TEXT
    assert "never lights 'H' without 'I', 'I' without 'H'" in noted(receipt)


def delayed(planted, flash):
    return replace(
        planted, onsets=planted.onsets + RATE * (np.arange(len(planted.onsets)) >= flash)
    )


@pytest.mark.parametrize(
    ("spoil", "kept"),
    [
        (lambda p: p.without([55, 56, 57, *range(-21, 0)]), "BAGEFICHEA"),
        (lambda p: p.without(range(54, 60)), TEXT),
        (lambda p: delayed(p, 60).without(range(-21, 0)), TEXT[:-1]),
    ],
    ids=["three lost", "a round lost", "a hitch"],
)
def test_a_gap_within_a_character_shifts_no_label(spoil, kept, tmp_path):
    assert text_of(*prepare(tmp_path, spoil(spelled(TEXT)[0]))[:2]) == kept


def test_a_count_of_characters_that_only_happens_to_match_is_refused(tmp_path):
    planted = spelled(TEXT)[0].without(range(-24, 0)).adding([32, 64, 96], [1, 2, 3])
    with pytest.raises(InputError, match="has 12 characters, but the flashes make 11"):
        prepare(tmp_path, planted)


def test_a_last_character_that_the_text_lacks_is_left_out(tmp_path):
    _, _, receipt = prepare(tmp_path, spelled(TEXT)[0].without(range(-18, 0)), text=TEXT[:-1])
    assert counted(receipt) == (8, 3, 1)


def test_a_marker_for_each_round_is_no_flash_even_where_one_is_lost(tmp_path):
    planted, _ = spelled(TEXT)
    assert counted(
        prepare(tmp_path, planted.without([100]).adding(planted.onsets[::6] - 16, [99] * 48))[2]
    ) == (7, 4, 1)


def test_rounds_between_pauses_are_not_taken_for_characters(tmp_path):
    with pytest.raises(InputError, match="say under `repeats`"):
        prepare(tmp_path, *spelled("".join(3 * key for key in TEXT), rounds=1))


def test_a_text_for_a_run_that_does_not_exist_is_refused(tmp_path):
    with pytest.raises(InputError, match="`text` names 7, which is no file, run or session"):
        prepare(tmp_path, spelled(TEXT)[0], text={"a_raw.fif": TEXT, 7: "AB"})
