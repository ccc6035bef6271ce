"""Trials are whole, distinct and split soundly, and every cue is accounted for."""

from dataclasses import replace

import mne
import numpy as np
import pytest

from bcirobust.errors import InputError
from bcirobust.recordings.audit import audit
from bcirobust.recordings.labels import tell_time
from bcirobust.recordings.picks import electrodes
from bcirobust.recordings.signatures import check_distinct
from planted import RATE, cued, read, write_edf
from support import counted, dataset, facing, noted, saved, tangent_space, user_score

FLICKER = {"events": {1: 9, 2: 13}, "ssvep": {"band": [7, 45]}}


def epochs_of(planted, tmax=4):
    return mne.Epochs(planted.raw(), tmin=0, tmax=tmax, baseline=None, preload=True)


def test_trials_in_brainvisions_bad_intervals_are_left_out_and_counted(tmp_path):
    planted = cued(60)
    spoilt = planted.onsets[2::5]
    planted.microvolts[:, spoilt[:, None] + np.arange(RATE, 3 * RATE)] *= 50
    planted.raw().export(tmp_path / "a.vhdr")
    with (tmp_path / "a.vmrk").open("a") as markers:
        for number, onset in enumerate(spoilt, start=100):
            markers.write(f"Mk{number}=Bad Interval,UserDefined,{onset + RATE + 1},{2 * RATE},0\n")
    trials, receipt = read(tmp_path / "a.vhdr", events={"Comment/1": "left", "Comment/2": "right"})
    assert counted(receipt) == (32, 16, 12)
    test = trials.take(trials.is_test)
    assert (tangent_space(trials.take(~trials.is_test), test).argmax(1) == test.labels).all()


@pytest.mark.parametrize(
    ("mark", "value", "words"),
    [
        ("BAD_", np.nan, "in a span that is marked bad"),
        (None, np.nan, "where the signal has NaN samples"),
        ("boundary", 0, "across a pause or boundary"),
        ("EDGE boundary", 0, "across a pause or boundary"),
        ("New Segment/", 0, "across a pause or boundary"),
    ],
)
@pytest.mark.parametrize(("seconds", "n_left_out"), [(1, 1), (5, 0)], ids=["within", "between"])
def test_a_break_costs_only_the_trial_that_it_touches(
    mark, value, words, seconds, n_left_out, tmp_path
):
    planted = cued()
    start = planted.onsets[4] + seconds * RATE
    planted.microvolts[:, start : start + 10] = value
    raw = planted.raw()
    if mark:
        raw.annotations.append(start / RATE, 10 / RATE, mark)
    trials, receipt = read(saved(raw, tmp_path / "a_raw.fif"))
    assert counted(receipt) == (20 - n_left_out, 10, n_left_out)
    assert (words in noted(receipt)) == bool(n_left_out)
    assert np.isfinite(trials.signals).all()


def test_an_epoch_under_a_bad_annotation_is_left_out(tmp_path):
    raw = cued().raw()
    raw.annotations.append(9, 1, "BAD_blink")
    events, _ = mne.events_from_annotations(raw)
    epochs = mne.Epochs(raw, events, tmin=0, tmax=4, baseline=None, reject_by_annotation=False)
    epochs.save(tmp_path / "a-epo.fif")
    assert counted(read(tmp_path / "a-epo.fif")[1]) == (19, 10, 1)


def test_a_bad_calibration_trial_gives_way_to_the_next_of_its_target(tmp_path):
    raw = cued(hertz=(9, 13)).raw()
    raw.annotations.append(2.5, 0.1, "BAD_")
    assert counted(read(saved(raw, tmp_path / "a_raw.fif"), "ssvep", **FLICKER)[2]) == (2, 27, 1)


def test_a_calibration_window_stops_at_the_next_onset(tmp_path):
    path = saved(cued(hertz=(9, 13), spacing=2).raw(), tmp_path / "a_raw.fif")
    train, _, _ = read(path, "ssvep", stimulus_seconds=5, **FLICKER)
    assert train.signals.shape[2] == 2 * RATE - int(0.13 * RATE)


def test_targets_of_one_frequency_are_told_apart_by_etrca_and_refused_by_cca(tmp_path):
    planted = cued(24, hertz=(10, 10, 12), phases=(0, np.pi, 0))
    settings = {"band": [7, 45], "calibration_blocks": 3}
    train, test, _ = read(
        saved(planted.raw(), tmp_path / "a_raw.fif"),
        "ssvep",
        events={1: 10, 2: 10, 3: 12},
        ssvep=settings,
    )
    assert user_score(facing("ssvep", "etrca", train, test)[1]) == 1
    with pytest.raises(InputError, match=r"blind to phase.*`etrca`"):
        facing("ssvep", "cca", train, test)


@pytest.mark.parametrize("as_epochs", [False, True])
def test_overlapping_windows_put_no_sample_into_both_parts(as_epochs, tmp_path):
    planted, path = cued(spacing=3), tmp_path / "a-epo.fif"
    epochs_of(planted).save(path)
    _, receipt = read(path if as_epochs else saved(planted.raw(), tmp_path / "a_raw.fif"))
    assert counted(receipt) == (19, 10, 1)
    assert "overlapping a test trial" in noted(receipt)


def test_shuffled_epochs_that_overlap_are_split_in_their_order_of_time(tmp_path):
    epochs_of(cued(spacing=3))[np.random.default_rng(0).permutation(30)].save(
        tmp_path / "a-epo.fif"
    )
    trials, receipt = read(tmp_path / "a-epo.fif")
    assert counted(receipt) == (19, 10, 1)
    assert (trials.labels[-10:] + 1).tolist() == cued().codes[-10:].tolist()


def test_epochs_sorted_by_class_have_every_class_in_both_parts(tmp_path):
    epochs_of(cued(codes=np.repeat([1, 2], 15))).save(tmp_path / "a-epo.fif")
    _, receipt = read(tmp_path / "a-epo.fif")
    assert [count.n_used for count in receipt.counts] == [10, 10, 5, 5]


def test_a_test_run_that_lacks_a_class_is_refused(tmp_path):
    saved(cued().raw(), tmp_path / "1_raw.fif")
    saved(cued(seed=1, codes=[2] * 9).raw(), tmp_path / "2_raw.fif")
    with pytest.raises(InputError, match=r"2_raw.fif: this subject has no test trial of left"):
        read(tmp_path / "{run}_raw.fif")


@pytest.mark.parametrize(
    ("labels", "ordered"),
    [
        ("day1 Day2", True),
        ("0train 1test", True),
        ("2023-11-28 2023-12-05", True),
        ("20231128 20231205", True),
        ("28-11-2023 05-12-2023", False),
        ("28112023 05122023", False),
        ("pre1 post1", False),
        ("pre1 post2", False),
        ("T E", False),
        ("28Nov2023 05Dec2023", False),
        ("9am 2pm", False),
    ],
)
def test_only_labels_that_tell_time_give_a_default_split(labels, ordered, tmp_path):
    earlier, later = labels.split()
    saved(cued(10).raw(), tmp_path / f"{earlier}_raw.fif")
    saved(cued(6, seed=1).raw(), tmp_path / f"{later}_raw.fif")
    assert tell_time([earlier, later]) == ordered
    if ordered:
        assert counted(read(tmp_path / "{session}_raw.fif")[1]) == (10, 6, 0)
    else:
        with pytest.raises(InputError, match="no order by name; say under `test_sessions`"):
            read(tmp_path / "{session}_raw.fif")


def test_fields_that_touch_part_where_the_digits_end(tmp_path):
    for name in (f"A0{number}{part}" for number in range(1, 10) for part in "TE"):
        (tmp_path / f"{name}.gdf").touch()
    entry = {
        "source": "recordings",
        "paradigm": "imagery",
        "path": tmp_path / "A{subject}{session}.gdf",
    }
    assert list(dataset(**entry).subjects) == [f"0{number}" for number in range(1, 10)]
    (tmp_path / "A0102.gdf").touch()
    with pytest.raises(InputError, match=r"cannot tell where one part of .*A0102\.gdf ends"):
        list(dataset(**entry).subjects)


def cleaned(raw):
    return raw.filter(1, 40).set_eeg_reference().resample(RATE).apply_function(lambda x: 3 * x)


@pytest.mark.parametrize(
    "process",
    [lambda raw: raw, cleaned, lambda raw: raw.crop(100), lambda raw: raw.filter(0.5, 12)],
    ids=["same", "cleaned", "part", "narrow"],
)
def test_a_test_run_that_copies_a_training_run_is_refused_with_both_files(process, tmp_path):
    saved(cued().raw(), tmp_path / "1_raw.fif")
    saved(cued(seed=1).raw(), tmp_path / "2_raw.fif")
    saved(process(cued().raw()), tmp_path / "3_raw.fif")
    with pytest.raises(InputError, match=r"1_raw.fif and \S+3_raw.fif hold the same EEG"):
        read(tmp_path / "{run}_raw.fif")


def signatures_of(pattern):
    names = dataset(source="recordings", paradigm="imagery", path=pattern).subjects
    return [replace(read(pattern, subject=name)[1].signatures, subject=name) for name in names]


def test_a_cleaned_copy_is_not_taken_for_another_person(tmp_path):
    for number in (1, 2):
        cued(seed=number).raw().export(tmp_path / f"s{number}.edf")
    check_distinct(signatures_of(tmp_path / "s{subject}.edf"))
    cleaned(cued(seed=1).raw()).resample(100).export(tmp_path / "s1_clean.edf")
    with pytest.raises(
        InputError, match=r"s1.edf \(subject 1\) and \S+s1_clean.edf \(subject 1_clean\)"
    ):
        check_distinct(signatures_of(tmp_path / "s{subject}.edf"))


def test_a_file_of_everyones_epochs_is_not_taken_for_another_person(tmp_path):
    people = {name: epochs_of(cued(seed=seed)) for seed, name in enumerate(("anna", "ben"))}
    for name, epochs in (people | {"all": mne.concatenate_epochs(list(people.values()))}).items():
        epochs.save(tmp_path / f"{name}-epo.fif")
    with pytest.raises(InputError, match=r"all-epo.fif \(subject all\) and \S+anna-epo.fif"):
        check_distinct(signatures_of(tmp_path / "{subject}-epo.fif"))


def test_trials_that_share_a_strong_response_are_not_copies(tmp_path):
    planted = cued(hertz=(9, 13), phases=(0, 0), channels=("Oz",))
    planted.microvolts[:, planted.onsets + 60] += 3000
    assert counted(read(saved(planted.raw(), tmp_path / "a_raw.fif"), "ssvep", **FLICKER)[2]) == (
        2,
        28,
        0,
    )


def test_a_test_session_that_no_subject_has_is_refused():
    receipts = [{"subject": "1", "channels": ["C3"], "sessions": ["0train", "3test", "4test"]}]
    found = dataset(source="bnci2014_004", test_sessions=["3test", "4tset"])
    with pytest.raises(InputError, match="`test_sessions` names 4tset, which no subject has"):
        audit("d", receipts, [], found.named_parts, True)
    assert dataset(source="bnci2015_001").named_parts == {}


@pytest.mark.parametrize(("session", "is_refused"), [(1, False), (4, True)])
def test_a_channel_that_is_dead_in_one_session_is_named_with_its_file(
    session, is_refused, tmp_path
):
    for number in range(1, 5):
        planted = cued(10, number)
        planted.microvolts[0] *= number != session
        saved(planted.raw(), tmp_path / f"{number}_raw.fif")
    if is_refused:
        with pytest.raises(InputError, match=r"4_raw.fif: in the test trials, channel C3 is flat"):
            read(tmp_path / "{session}_raw.fif", test_sessions=[3, 4])
    else:
        trials, receipt = read(tmp_path / "{session}_raw.fif", test_sessions=[3, 4])
        assert trials.channels == ("C4", "Cz", "Pz")
        assert "Channel C3 was dropped: it is flat in 1_raw.fif." in receipt.notes


def test_a_headsets_other_channels_are_left_out_named_and_can_be_brought_back(tmp_path):
    planted = cued(hertz=(9, 13), channels=("O1", "O2", "AF3", "T7"))
    ramp = np.arange(planted.microvolts.shape[1]) % 128
    extra = [
        ("COUNTER", ramp),
        ("CQ_O1", 4 + 0 * ramp),
        ("Left ear", ramp**2 % 9),
        ("MarkerValueInt", planted.trigger(1)),
    ]
    path, entry = (
        write_edf(tmp_path / "a.edf", planted, extra),
        FLICKER | {"stim_channel": "MarkerValueInt"},
    )
    train, _, receipt = read(path, "ssvep", **entry)
    assert train.channels == ("AF3", "O1", "O2", "T7")
    assert "not named like electrodes: COUNTER, CQ_O1, Left ear." in noted(receipt)
    raw = planted.raw(**{"Left ear": (1e-6 * (ramp**2 % 9), "misc")})
    brought = read(
        saved(raw, tmp_path / "a_raw.fif"), "ssvep", channels=["O1", "Left ear"], **FLICKER
    )
    assert brought[0].channels == ("Left ear", "O1")


SENSORS = ["ACC_X", "EXG1", "VEO", "Resp", "Photodiode"]


@pytest.mark.parametrize(
    ("cap", "others"),
    [
        (
            ["C3", "EEG Fp1-Ref", "FCC3h", "T3", "M1", "Fp1-F7", "Pz (uV)"],
            [*SENSORS, "Ch9", "left"],
        ),
        (["Cz", *(f"E{k}" for k in range(1, 33))], SENSORS),
        ([f"{bank}{k}" for bank in "ABCD" for k in range(1, 33)], [f"EXG{k}" for k in range(1, 9)]),
        (["EEG 1", "EEG 2", "left ear"], [*SENSORS, "Battery Level", "Counter"]),
        (["C3", "C4"], [f"{kind}{k}" for kind in ("BIP", "DC", "Lever") for k in range(1, 5)]),
        (["EEG.AF3", "EEG.O1"], ["EEG.Counter", "EQ.AF3", "MOT.Q0", "POW.AF3.Theta"]),
        (["RAW_TP9", "RAW_AF7"], ["Alpha_TP9", "HSI_TP9", "HeadBandOn"]),
    ],
    ids=["10-05", "EGI", "BioSemi", "unnamed", "inputs", "Emotiv", "Mind Monitor"],
)
def test_electrodes_are_told_from_other_sensors(cap, others):
    assert electrodes([*others, *cap]) == cap
