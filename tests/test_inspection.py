"""`bcirobust inspect` says what a file holds, and its config runs or says what it lacks."""

import numpy as np
import pytest
import yaml

from bcirobust.errors import InputError
from bcirobust.inspection.description import describe
from planted import RATE, cued, spelled, write_bids, write_edf
from support import counted, dataset, prepared, saved


def inspected(path):
    text = describe(str(path))
    return text, yaml.safe_load(text)["studies"]["mine"]["datasets"]["own"]


def test_each_source_is_listed_and_the_one_with_the_cues_is_named(tmp_path):
    planted = cued()
    count = np.zeros_like(planted.trigger())
    count[planted.onsets] = 1 + np.arange(30)
    raw = planted.raw(False, A=(count, "stim"), B=(planted.trigger(), "stim"), GYRO=(count, "eeg"))
    raw.annotations.append(9, 1, "BAD_move")
    text, entry = inspected(saved(raw, tmp_path / "a_raw.fif"))
    for line in (
        "128 Hz",
        "channel A (30)",
        "channel B (30): '1' × 15, '2' × 15",
        "left out: A, B, GYRO",
        "1 bad spans",
    ):
        assert line in text
    assert entry["stim_channel"] == "B"
    assert counted(prepared(dataset(**entry))[1]) == (19, 10, 1)


@pytest.mark.parametrize(("other", "count"), [("rest", 15), ("T0", 15), ("768", 15), ("9", 30)])
def test_rest_and_trial_starts_are_not_taken_for_a_class(other, count, tmp_path):
    raw = cued().raw()
    raw.annotations.append(cued().onsets[:count] / RATE - 1, 0, other)
    assert set(inspected(saved(raw, tmp_path / "a_raw.fif"))[1]["events"]) == {"1", "2"}


def test_a_buttons_bit_is_not_taken_for_a_class(tmp_path):
    line = cued().trigger(RATE)
    line[cued().onsets[:, None] + np.arange(40, 60)] += 256
    path = write_edf(tmp_path / "a.bdf", cued(), [("Status", line)], bdf=True)
    assert set(inspected(path)[1]["events"]) == {"1", "2"}


def test_events_named_by_frequency_give_an_ssvep_entry_that_runs(tmp_path):
    raw = cued(hertz=(8, 12), channels=("O1", "O2")).raw()
    raw.annotations.rename({"1": "8", "2": "12 Hz"})
    _, entry = inspected(saved(raw, tmp_path / "a_raw.fif"))
    assert prepared(dataset(**entry, ssvep={"band": [7, 45]}))[0].frequencies.tolist() == [8, 12]


@pytest.mark.parametrize(
    ("channels", "paradigm"), [(("C3", "C4"), "imagery"), (("C3", "Oz"), "FILL_IN")]
)
def test_codes_alone_do_not_tell_the_paradigm(channels, paradigm, tmp_path):
    raw = cued(channels=channels).raw()
    raw.annotations.rename({"1": "10", "2": "20"})
    assert inspected(saved(raw, tmp_path / "a_raw.fif"))[1]["paradigm"] == paradigm


def test_frequencies_and_a_rate_that_the_file_does_not_tell_stop_the_run(tmp_path):
    cued(channels=("O1", "O2")).frame().drop(columns="timestamps").to_csv(
        tmp_path / "a.csv", index=False
    )
    _, entry = inspected(tmp_path / "a.csv")
    assert entry["paradigm"] == "ssvep"
    with pytest.raises(InputError, match=r"in place of FILL_IN at `rate`, `events.1`, `events.2`"):
        dataset(**entry)


def test_the_matrix_takes_its_size_from_the_codes_and_flags(tmp_path):
    lines = dict(zip("123456", ["ABCD", "EFGH", "AE", "BF", "CG", "DH"], strict=True))
    planted, targets = spelled("AHEBGC", groups=lines)
    flags = np.isin(np.arange(planted.microvolts.shape[1]), targets)
    extra = [("StimulusCode", planted.trigger()), ("StimulusType", flags)]
    _, entry = inspected(write_edf(tmp_path / "a.edf", planted, extra))
    assert (np.shape(entry["matrix"]), entry["target_channel"]) == ((2, 4), "StimulusType")
    train, _, _ = prepared(dataset(**entry))
    assert [train.characters[key] for key in train.labels] == ["R1C1", "R2C4", "R2C1", "R1C2"]


def test_a_speller_without_flags_needs_its_text_and_code_order(tmp_path):
    _, entry = inspected(saved(spelled("ABC")[0].raw(), tmp_path / "a_raw.fif"))
    assert np.shape(entry["matrix"]) == (3, 3)
    with pytest.raises(InputError, match="FILL_IN at `code_order`, `text`"):
        dataset(**entry)


def test_a_bids_folder_gives_an_entry_that_runs(tmp_path):
    write_bids(tmp_path, cued(), trial_type=np.array(["left", "right"])[cued().codes - 1])
    _, entry = inspected(tmp_path)
    assert prepared(dataset(**entry))[0].classes == ("left", "right")
