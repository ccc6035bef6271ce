"""Recordings as they really come, through each paradigm from file to score."""

from functools import cache

import mne
import numpy as np
import pytest

from bcirobust.errors import InputError
from bcirobust.recordings.public.sources import WADSWORTH
from bcirobust.storage import field_values
from support import (
    counted,
    craft,
    dataset,
    facing,
    noted,
    prepared,
    saved,
    simulated_raw,
    tangent_space,
)

mne.set_log_level("error")
SIZES = {
    "p300": {"n_trials": 9, "n_repeats": 4},
    "ssvep": {"n_classes": 4, "n_trials": 12},
    "imagery": {"n_trials": 48},
}
ENTRIES = {
    "p300": {
        "matrix": WADSWORTH["matrix"],
        "code_order": "rows_first",
        "target_events": ["target"],
    },
    "ssvep": {},
    "imagery": {"events": {"left_hand": "left", "right_hand": "right"}},
}
VICTIM = {"p300": "xdawn_riemann", "ssvep": "cca"}
pytestmark = pytest.mark.parametrize("paradigm", SIZES)


@cache
def clean_raw(paradigm):
    return simulated_raw(paradigm, n_channels=7, **SIZES[paradigm])


def prepare(paradigm, folder, raw=None, recipe="tuned", **entry):
    """Training trials, test trials, receipt."""
    path = saved(raw or clean_raw(paradigm), folder / "a_raw.fif")
    *parts, receipt = prepared(
        dataset(source="recordings", paradigm=paradigm, path=path, **ENTRIES[paradigm] | entry),
        recipe=recipe,
    )
    if paradigm == "imagery":
        parts = parts[0].take(~parts[0].is_test), parts[0].take(parts[0].is_test)
    return *parts, receipt


def scores(paradigm, train, test, _receipt=None):
    if paradigm == "imagery":
        return tangent_space(train, test)
    _, speller = facing(paradigm, VICTIM[paradigm], train, test)
    encoded = speller.encoded.flatten(0, 1) if paradigm == "p300" else speller.encoded
    return speller.victim.decide(encoded).reshape(len(test), -1).numpy()


def changed(paradigm, function, picks=None):
    return clean_raw(paradigm).copy().apply_function(function, picks, channel_wise=False)


def last_fifth(values, replacement):
    values[..., -values.shape[-1] // 5 :] = replacement
    return values


@pytest.mark.parametrize("unit", [1e6, 3e8])
def test_the_unit_changes_no_score(paradigm, unit, tmp_path):
    scaled = prepare(paradigm, tmp_path, changed(paradigm, lambda x: unit * x), recipe="thesis")
    np.testing.assert_allclose(
        scores(paradigm, *scaled),
        scores(paradigm, *prepare(paradigm, tmp_path, recipe="thesis")),
        atol=1e-3,
    )


def test_channel_order_spelling_and_eog_typed_as_eeg_change_nothing(paradigm, tmp_path):
    raw = clean_raw(paradigm).copy()
    raw.reorder_channels(raw.ch_names[::-1]).rename_channels(lambda name: name.upper() + "..")
    extra = mne.io.RawArray(
        np.ones((2, raw.n_times)),
        mne.create_info(["EOG-left", "STI 014"], raw.info["sfreq"], "eeg"),
    )
    for messy, clean in zip(
        prepare(paradigm, tmp_path, raw.add_channels([extra]))[:2],
        prepare(paradigm, tmp_path),
        strict=False,
    ):
        assert messy.channels == clean.channels
        np.testing.assert_array_equal(messy.signals, clean.signals)


def test_an_average_reference_works_within_its_rank(paradigm, tmp_path):
    train, test, _ = prepare(paradigm, tmp_path, changed(paradigm, lambda x: x - x.mean(axis=0)))
    reduced = prepare(
        paradigm,
        tmp_path,
        changed(paradigm, lambda x: x - x.mean(axis=0)),
        exclude_channels=[train.channels[0]],
    )
    assert (
        np.corrcoef(scores(paradigm, train, test).ravel(), scores(paradigm, *reduced).ravel())[0, 1]
        > 0.9
    )
    if paradigm in VICTIM:
        crafting, _ = facing(paradigm, VICTIM[paradigm], train, test)
        assert craft(crafting, 25, "paper").isfinite().all()
        assert craft(crafting, 25, "evasive", steps=3).isfinite().all()


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda x: 0 * x + 1e-3, "is flat"),
        (lambda x: 5000 * x, "varies over"),
        (lambda x: np.nan * x, "NaN"),
    ],
)
def test_a_broken_channel_is_dropped_and_named(paradigm, fault, words, tmp_path):
    name = clean_raw(paradigm).ch_names[2]
    train, test, receipt = prepare(paradigm, tmp_path, changed(paradigm, fault, [name]))
    assert f"Channel {name} was dropped" in receipt.notes[0]
    assert words in receipt.notes[0]
    np.testing.assert_array_equal(
        scores(paradigm, train, test),
        scores(paradigm, *prepare(paradigm, tmp_path, exclude_channels=[name])),
    )


def test_the_trials_in_which_a_channel_has_nan_are_left_out_and_counted(paradigm, tmp_path):
    name, whole = clean_raw(paradigm).ch_names[2], counted(prepare(paradigm, tmp_path)[2])
    train, _, receipt = prepare(
        paradigm, tmp_path, changed(paradigm, lambda x: last_fifth(x, np.nan), [name])
    )
    n_train, n_test, n_left_out = counted(receipt)
    assert (n_train, n_test + n_left_out) == whole[:2]
    assert f"{n_left_out} left out, where {name} has NaN samples" in noted(receipt)
    assert name in train.channels


@pytest.mark.parametrize("recipe", ["thesis", "tuned"])
def test_later_signal_changes_no_training_trial_and_no_earlier_prediction(
    paradigm, recipe, tmp_path
):
    train, test, _ = prepare(paradigm, tmp_path, recipe=recipe)
    loud = changed(paradigm, lambda x: last_fifth(x, 9 * x[:, : -(-x.shape[1] // 5)]))
    other_train, other_test, _ = prepare(paradigm, tmp_path, loud, recipe=recipe)
    np.testing.assert_equal(field_values(other_train), field_values(train))
    before, after = scores(paradigm, train, test), scores(paradigm, other_train, other_test)
    np.testing.assert_allclose(after[0], before[0], atol=1e-5)
    assert not np.allclose(after[-1], before[-1], atol=1e-3)


def test_a_recording_beyond_the_limits_is_refused(paradigm, tmp_path):
    raw = mne.io.RawArray(np.zeros((513, 10)), mne.create_info(513, 250, "eeg"))
    with pytest.raises(InputError, match="513 channels × 10 samples is beyond the limit"):
        prepare(paradigm, tmp_path, raw)
