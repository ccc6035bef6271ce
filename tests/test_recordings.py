"""Users' own files: any format that MNE reads gives the same trials."""

import mne
import mne_bids
import numpy as np
import pytest

from bcirobust.errors import InputError
from bcirobust.recordings.public.sources import WADSWORTH
from support import dataset, prepared, saved, simulated_raw

mne.set_log_level("error")
HANDS = {"left_hand": "left", "right_hand": "right"}
P300 = {"paradigm": "p300", "matrix": WADSWORTH["matrix"], "code_order": "rows_first"}


@pytest.fixture(scope="module")
def imagery():
    return simulated_raw("imagery", n_channels=3, n_trials=12)


@pytest.fixture(scope="module")
def p300():
    return simulated_raw("p300", n_channels=4, n_trials=4, n_repeats=2)


def read(path, paradigm="imagery", **entry):
    return prepared(dataset(source="recordings", paradigm=paradigm, path=path, **entry))[0]


def assert_same(first, second, tolerance=1e-5):
    assert first.labels.tolist() == second.labels.tolist()
    np.testing.assert_allclose(first.signals, second.signals, atol=tolerance)


@pytest.mark.parametrize("suffix", ["edf", "bdf", "vhdr", "set"])
def test_continuous_formats_equal_fif(suffix, imagery, tmp_path):
    imagery.export(path := tmp_path / f"é a.{suffix}")
    prefix = "Comment/" * (suffix == "vhdr")
    exported = read(path, events={prefix + event: name for event, name in HANDS.items()})
    assert_same(exported, read(saved(imagery, tmp_path / "a_raw.fif"), events=HANDS), 5e-3)


@pytest.mark.parametrize(("kind", "named"), [("stim", {}), ("eeg", {"stim_channel": "codes"})])
def test_a_stim_channel_equals_annotations_in_a_cropped_file(kind, named, imagery, tmp_path):
    codes = np.zeros((1, imagery.n_times))
    events, _ = mne.events_from_annotations(imagery)
    codes[0, events[:, 0]] = events[:, 2]
    raw = (
        imagery.copy()
        .set_annotations(None)
        .add_channels([mne.io.RawArray(codes, mne.create_info(["codes"], 250, kind))])
    )
    coded = read(
        saved(raw.crop(0.5), tmp_path / "b_raw.fif"), events={1: "left", 2: "right"}, **named
    )
    assert_same(coded, read(saved(imagery.copy().crop(0.5), tmp_path / "a_raw.fif"), events=HANDS))


def test_a_bids_folder_is_split_by_session(imagery, tmp_path):
    path = saved(imagery, tmp_path / "a_raw.fif")
    later = simulated_raw("imagery", 2, n_channels=3, n_trials=12)
    for session, raw in (("1", imagery), ("2", later)):
        where = mne_bids.BIDSPath(subject="07", session=session, task="mi", root=tmp_path / "bids")
        codes = {"left_hand": 1, "right_hand": 2}
        mne_bids.write_raw_bids(
            raw, where, event_id=codes, format="BrainVision", allow_preload=True
        )
    trials = read(tmp_path / "bids", events=HANDS, subjects=[7])
    assert (trials.subjects[0], trials.is_test.tolist()) == ("07", [False] * 12 + [True] * 12)
    assert_same(trials.take(slice(8)), read(path, events=HANDS).take(slice(8)), 5e-3)


@pytest.mark.parametrize("suffix", ["-epo.fif", ".set"])
def test_ssvep_epochs_equal_the_continuous_file_and_frequencies_sort_as_numbers(suffix, tmp_path):
    raw = simulated_raw("ssvep", n_classes=4, n_trials=8)
    epochs = mne.Epochs(raw, tmin=-0.2, tmax=1.38, baseline=None, preload=True)
    (epochs.set_annotations(None).export if suffix == ".set" else epochs.save)(
        path := tmp_path / f"a{suffix}"
    )
    trials, continuous = read(path, "ssvep"), read(saved(raw, tmp_path / "a_raw.fif"), "ssvep")
    assert trials.frequencies.tolist() == [8, 10, 12, 14]
    np.testing.assert_allclose(trials.windows, continuous.windows, atol=1e-4)


def test_eeglab_epochs_with_several_events_are_not_taken_for_classes_of_their_own(
    imagery, tmp_path
):
    mne.Epochs(imagery, tmin=0, tmax=4, baseline=None, preload=True).export(tmp_path / "a.set")
    with pytest.raises(InputError, match="named after all of them"):
        read(tmp_path / "a.set")


def test_p300_epochs_are_stitched_unless_baseline_corrected(p300, tmp_path):
    flashes = p300.copy().set_annotations(
        p300.annotations[p300.annotations.description != "target"]
    )
    train, test, _ = prepared(
        dataset(
            source="recordings",
            path=saved(p300, tmp_path / "a_raw.fif"),
            target_events=["target"],
            **P300,
        )
    )
    text = [train.characters[label] for label in (*train.labels, *test.labels)]
    for name, baseline in (("plain", None), ("corrected", (None, 0))):
        mne.Epochs(flashes, tmin=-0.1, tmax=0.6, baseline=baseline).save(
            tmp_path / f"{name}-epo.fif"
        )
    assert_same(read(tmp_path / "plain-epo.fif", text=text, **P300), train)
    with pytest.raises(InputError, match="baseline-corrected"):
        read(tmp_path / "corrected-epo.fif", text=text, **P300)


def test_a_matrix_of_any_size_with_columns_coded_first(tmp_path):
    raw = mne.io.RawArray(
        np.random.default_rng(0).normal(size=(2, 2000)), mne.create_info(2, 100, "eeg")
    )
    raw.set_annotations(mne.Annotations(1 + 0.2 * np.arange(30), 0, np.resize(list("12345"), 30)))
    entry = {
        "matrix": [["yes", "no", "help"], ["a", "b", "c"]],
        "code_order": "columns_first",
        "repeats": 2,
    }
    trials = read(saved(raw, tmp_path / "a_raw.fif"), "p300", text=["help", "a", "b"], **entry)
    assert trials.codes[0, :5].tolist() == [2, 3, 4, 0, 1]
    assert trials.is_target[:, :5].tolist() == [[0, 0, 1, 1, 0], [1, 0, 0, 0, 1]]


def test_a_wrong_code_order_is_caught_where_flags_meet_the_text(p300, tmp_path):
    entry = {"target_events": ["target"], **P300}
    train, test, _ = prepared(
        dataset(source="recordings", path=(path := saved(p300, tmp_path / "a_raw.fif")), **entry)
    )
    text = [train.characters[label] for label in (*train.labels, *test.labels)]
    with pytest.raises(
        InputError, match=r"the target flags show '.' but the text has '.'; check `code_order`"
    ):
        read(path, text=text, **entry | {"code_order": "columns_first"})


def test_class_numbers_are_not_taken_for_frequencies(imagery, tmp_path):
    raw = imagery.copy()
    raw.annotations.rename({"left_hand": "1", "right_hand": "2"})
    with pytest.raises(InputError, match="not named by their frequency"):
        read(saved(raw, tmp_path / "a_raw.fif"), "ssvep")


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({}, "say under `events` which"),
        ({"events": {"left_hnad": "left", "right_hand": "right"}}, "did you mean 'left_hand'"),
        ({"events": HANDS, "test_sessions": [3]}, "test session 3 does not exist"),
        ({"events": HANDS, "channels": ["C33"]}, "did you mean 'C3'"),
    ],
)
def test_a_wrong_entry_gets_a_message_with_the_cause(entry, message, imagery, tmp_path):
    with pytest.raises(InputError, match=message):
        read(saved(imagery, tmp_path / "a_raw.fif"), **entry)


@pytest.mark.parametrize(
    "name", ["a.edf", "a.gdf", "a-epo.fif", "a.dat", "a.xdf", "a.xyz", "a.mat"]
)
def test_a_file_that_is_no_recording_is_named_in_one_line(name, tmp_path):
    (tmp_path / name).write_text("<html>not found</html>\n" * 40)
    with pytest.raises(
        InputError, match=rf"^[^\n]*{name}: cannot be read as an EEG recording[^\n]*$"
    ):
        read(tmp_path / name)


def test_sessions_without_numbers_need_a_stated_split(imagery, tmp_path):
    for session in ("train", "test"):
        saved(imagery, tmp_path / f"{session}_raw.fif")
    with pytest.raises(InputError, match="no order by name; say under `test_sessions`"):
        read(tmp_path / "{session}_raw.fif", events=HANDS)
