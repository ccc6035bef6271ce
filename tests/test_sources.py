"""The readers of the public datasets, on miniatures."""

from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from scipy.io import savemat

import miniatures
from bcirobust.errors import InputError
from bcirobust.recordings.public.sources import PUBLIC
from planted import RATE, cued, write_edf
from support import dataset, facing, prepared, user_score

PHYSIONET_CHANNELS = (
    "Afz.",
    "Poz.",
    "Fpz.",
    "Fcz.",
    "Fp1.",
    "Fp2.",
    "Cz..",
    "Oz..",
    "Pz..",
    "Iz..",
    "Cpz.",
    "Fz..",
)


def miniature(source, folder, subject="1", **entry):
    return dataset(source=source, path=miniatures.write(source, folder, subject), **entry)


def pulses(signals):
    return set(np.abs(signals.mean(axis=1)).argmax(axis=1).tolist())


@pytest.mark.parametrize(
    ("source", "subject", "train_text", "test_text"),
    [
        ("bci2_iib", "1", "HAM", "HAM"),
        ("bci3_ii", "A", "CATS", "WQ"),
        ("bnci2014_008", "1", "GAT", "TO"),
        ("bnci2015_003", "3", "LUKAS", "WATER"),
    ],
)
def test_p300_sources_give_the_text_and_put_a_pulse_on_its_sample(
    source, subject, train_text, test_text, tmp_path
):
    train, test, _ = prepared(miniature(source, tmp_path, subject), subject)
    for trials, text in ((train, train_text), (test, test_text)):
        assert "".join(trials.characters[label] for label in trials.labels) == text
        assert trials.onsets.shape[1] == 36
        assert pulses(trials.signals) == {trials.rate * miniatures.PULSE_SECONDS}
    assert train.scale.max() < 20  # no transient from before the first flash


def test_wang2016_has_its_frequencies_in_target_order_and_its_window_at_sample_157(tmp_path):
    train, test, _ = prepared(miniature("wang2016", tmp_path))
    assert (
        dict(zip(train.characters, train.frequencies, strict=True)).items()
        >= {"A": 8, "N": 13.2, "Y": 8.6, "⌫": 15.8}.items()
    )
    assert test.signals.shape == (40, 9, 312)
    assert pulses(test.signals) == {250 - 157}
    assert user_score(facing("ssvep", "cca", train, test)[1]) == 1


@pytest.mark.parametrize(
    ("source", "subject", "n_channels", "n_train", "n_test"),
    [
        ("bnci2014_001", "1", 22, 8, 8),
        ("bnci2014_002", "1", 15, 20, 12),
        ("bnci2014_004", "1", 3, 12, 8),
        ("bnci2015_001", "1", 13, 4, 4),
        ("bnci2015_001", "8", 13, 4, 8),
    ],
)
def test_imagery_sources_account_for_every_trial_and_start_at_the_cue(
    source, subject, n_channels, n_train, n_test, tmp_path
):
    trials, _ = prepared(miniature(source, tmp_path, subject), recipe="thesis")
    assert trials.signals.shape == (n_train + n_test, n_channels, 1000)
    assert trials.is_test.sum() == n_test
    assert pulses(trials.signals) <= {124, 125}  # from 512 Hz, within a sample
    assert trials.classes[trials.labels[0]] in ("left_hand", "right_hand")


def test_any_moabb_dataset_is_read_by_class_name_from_its_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    miniatures.write("bnci2014_004", tmp_path / PUBLIC["bnci2014_004"].cache_folder, "2")
    found = dataset(source="moabb", name="BNCI2014_004", paradigm="imagery", path=tmp_path)
    assert [Path(file.path).name for file in found.subjects["2"].files] == ["B02T.mat", "B02E.mat"]
    assert list(found.subjects) == ["2"]
    assert prepared(found, "2")[0].is_test.sum() == 4
    with pytest.raises(InputError, match="holds no subject of BNCI2014_001"):
        prepared(dataset(source="moabb", name="BNCI2014_001", paradigm="imagery", path=tmp_path))
    assert not (tmp_path / "home").exists()


def test_a_cache_of_moabb_1_4_is_found_and_trials_last_the_datasets_interval(tmp_path, monkeypatch):
    folder = miniatures.write(
        "bnci2014_004", tmp_path / "MNE-bnci-data/database/data-sets/004-2014", "2"
    )
    entry = {"source": "moabb", "name": "BNCI2014_004", "paradigm": "imagery", "path": tmp_path}
    assert prepared(dataset(**entry))[0].signals.shape == (20, 3, 450)
    assert dataset(**entry, imagery={"window": [0, 4]}).window == [0, 4]
    monkeypatch.setenv("MNE_DATA", str(tmp_path))
    assert dataset(source="bnci2014_004").download("B02T.mat")["path"] == str(folder / "B02T.mat")


def test_moabbs_physionet_keeps_rest_and_needs_a_split_with_every_class(tmp_path):
    folder = tmp_path / "MNE-eegbci-data/files/eegmmidb/1.0.0/S001"
    for run in (1, 2, 4, 6, 8, 10, 12, 14):
        planted = cued(seed=run, codes=[1, 2, 1, 3], hertz=(9, 9, 9), channels=PHYSIONET_CHANNELS)
        marks = zip(planted.onsets / RATE, ["T0", "T1", "T0", "T2"], strict=True)
        write_edf(folder / f"S001R{run:02}.edf", planted, annotations=marks)
    entry = {"source": "moabb", "name": "PhysionetMI", "paradigm": "imagery", "path": tmp_path}
    with pytest.raises(InputError, match="no test trial of left_hand, right_hand"):
        prepared(dataset(**entry))
    trials, _ = prepared(dataset(**entry, test_runs=[2, 5]))
    assert trials.classes == ("feet", "hands", "left_hand", "rest", "right_hand")
    assert trials.signals.shape == (24, 12, 300)


def test_bci3_ii_reads_unpacked_files_as_it_reads_the_archive(tmp_path):
    packed = miniature("bci3_ii", tmp_path / "zip", "B")
    ZipFile(packed.subjects["B"].files[0].path).extractall(tmp_path / "unpacked")
    unpacked = dataset(source="bci3_ii", path=tmp_path / "unpacked")
    np.testing.assert_array_equal(
        prepared(packed, "B")[1].signals, prepared(unpacked, "B")[1].signals
    )


@pytest.mark.parametrize(
    ("source", "name", "expected"),
    [
        ("wang2016", "S1.mat", "data"),
        ("bnci2015_003", "s7.mat", "s7"),
        ("bci2_iib", "AAS010R01.mat", "signal"),
        ("bnci2014_008", "A01.mat", "data"),
    ],
)
def test_a_label_only_file_is_named_with_what_was_expected(source, name, expected, tmp_path):
    savemat(tmp_path / name, {"classlabel": np.arange(5)})
    with pytest.raises(
        InputError, match=rf"{name}: expected the variable {expected}.*found classlabel"
    ):
        prepared(dataset(source=source, path=tmp_path))


def test_another_datasets_file_is_named_with_what_was_expected(tmp_path):
    (miniatures.write("bnci2014_008", tmp_path, "1") / "A01.mat").rename(tmp_path / "S1.mat")
    with pytest.raises(InputError, match=r"S1.mat: expected data as 64 channels"):
        prepared(dataset(source="wang2016", path=tmp_path))


def test_subjects_that_flash_single_characters_are_left_out_with_a_message():
    with pytest.raises(InputError, match="flash single characters"):
        dataset(source="bnci2015_003", subjects=[1]).subjects  # noqa: B018
