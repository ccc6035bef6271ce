"""What is particular to each file format."""

import resource
import subprocess
import sys

import mne
import numpy as np
import pandas as pd
import pytest

from bcirobust.errors import InputError
from planted import RATE, cued, read, write_edf, write_paused_edf, write_xdf
from support import ROOT, counted, dataset, noted, saved


def assert_same(first, second):
    assert first.labels.tolist() == second.labels.tolist()
    np.testing.assert_allclose(first.signals, second.signals, atol=0.03)


def plain(folder):
    return read(saved(cued().raw(), folder / "plain_raw.fif"))[0]


def test_the_cues_after_a_pause_in_an_edf_are_in_their_place(tmp_path):
    trials, receipt = read(write_paused_edf(tmp_path / "a.edf", cued(), after=66, seconds=24))
    assert counted(receipt) == (20, 10, 0)
    assert "pauses for 24 s after 66 s" in noted(receipt)
    assert_same(trials, plain(tmp_path))


def test_a_trial_across_a_pause_in_an_edf_is_left_out(tmp_path):
    _, receipt = read(write_paused_edf(tmp_path / "a.edf", cued(), after=64, seconds=24))
    assert counted(receipt) == (19, 10, 1)


def test_an_edf_in_latin1_names_the_key_that_reads_it(tmp_path):
    marks = [*zip(cued().onsets / RATE, cued().codes.astype(str), strict=True), (1, "gestxrt")]
    path = write_edf(tmp_path / "a.edf", cued(), annotations=marks)
    path.write_bytes(path.read_bytes().replace(b"gestxrt", "gestört".encode("latin1")))
    with pytest.raises(InputError, match="`encoding: latin1`"):
        read(path)
    assert counted(read(path, encoding="latin1")[1]) == (20, 10, 0)


def test_what_mne_warns_of_reaches_the_notes(tmp_path):
    path = write_edf(tmp_path / "a.edf", cued(), [("Status", cued().trigger())])
    path.write_bytes(path.read_bytes()[: -10 * RATE])
    assert "a.edf: Number of records from the header does not match" in noted(read(path)[1])


def test_a_fif_file_in_two_parts_is_read_once(tmp_path):
    planted = cued(60, channels=tuple(f"E{k}" for k in range(12)))
    planted.raw().save(tmp_path / "s1_run1.fif", split_size="3MB")
    assert (tmp_path / "s1_run1-1.fif").exists()
    assert counted(read(tmp_path / "s{subject}_run{run}.fif")[1]) == (40, 20, 0)
    found = dataset(source="recordings", paradigm="imagery", path=tmp_path / "s1_run{subject}.fif")
    assert [len(subject.files[0].paths) for subject in found.subjects.values()] == [2]


def test_projectors_apply_to_a_continuous_file_as_to_its_epochs(tmp_path):
    raw = cued(hertz=(9, 13)).raw().set_eeg_reference(projection=True)
    mne.Epochs(raw, tmin=0, tmax=2, baseline=None).save(tmp_path / "a-epo.fif", fmt="double")
    entry = {"events": {1: 9, 2: 13}, "ssvep": {"band": [7, 45]}}
    (_, continuous, _), (_, epochs, _) = (
        read(path, "ssvep", **entry)
        for path in (saved(raw, tmp_path / "a_raw.fif"), tmp_path / "a-epo.fif")
    )
    assert_same(continuous, epochs)
    assert np.abs(continuous.signals.sum(axis=1)).max() < 1e-4


def test_an_xdf_with_jitter_and_a_dropout_keeps_its_markers_in_place(tmp_path):
    planted, lost = cued(), np.arange(3 * RATE, 3 * RATE + 40)
    true = 900 + np.arange(planted.microvolts.shape[1]) / RATE
    stamps = np.delete(true + np.random.default_rng(0).uniform(-0.01, 0.01, len(true)), lost)
    shorter = type(planted)(np.delete(planted.microvolts, lost, 1), planted.onsets, planted.codes)
    write_xdf(
        tmp_path / "a.xdf",
        shorter,
        stamps,
        {"M": (true[planted.onsets], planted.codes.astype(str))},
    )
    trials, receipt = read(tmp_path / "a.xdf")
    assert counted(receipt) == (19, 10, 1)
    assert_same(trials.take(trials.is_test), plain(tmp_path).take(slice(20, None)))


def test_two_marker_streams_with_different_cues_need_a_choice(tmp_path):
    times = 900 + cued().onsets / RATE
    streams = {
        "Echo": (times[:9], cued().codes.astype(str)[:9]),
        "Task": (times, cued().codes.astype(str)),
    }
    path = write_xdf(tmp_path / "a.xdf", cued(), streams=streams)
    with pytest.raises(InputError, match=r"stream Echo, stream Task .* `marker_stream`"):
        read(path)
    late = {"Echo": (times + 0.3, streams["Task"][1]), "Task": streams["Task"]}
    with pytest.raises(InputError, match="have different cues"):
        read(write_xdf(tmp_path / "late.xdf", cued(), streams=late))
    with pytest.raises(InputError, match="did you mean 'Task'"):
        read(path, marker_stream="Tasks")
    with pytest.raises(InputError, match="which stream holds the EEG: Amplifier"):
        read(path, marker_stream="Task", eeg_stream="Other")
    assert counted(read(path, marker_stream="Task", eeg_stream="Amplifier")[1]) == (20, 10, 0)


def text(**options):
    return cued().frame().to_csv(index=False, **options)


@pytest.mark.parametrize(
    "content",
    [
        lambda: text(sep=";"),
        lambda: text(sep="\t"),
        lambda: text(sep=" "),
        lambda: text().replace(",", ", "),
        lambda: "\ufeff" + text(),
        lambda: text(lineterminator="\r\n"),
        lambda: text(lineterminator="\r"),
        lambda: text(quoting=1),
        lambda: "# Session 1\n\n" + text() + ",,,,,\n\n",
        lambda: text().replace("\n", ",\n"),
        lambda: text().replace(",0\n", ",\n"),
    ],
    ids=[
        "semicolon",
        "tab",
        "space",
        "padded",
        "bom",
        "crlf",
        "cr",
        "quoted",
        "comments",
        "trailing",
        "blank",
    ],
)
def test_a_csv_as_people_save_it_gives_the_same_trials(content, tmp_path):
    (tmp_path / "a.csv").write_bytes(content().encode())
    assert_same(read(tmp_path / "a.csv")[0], plain(tmp_path))


@pytest.mark.parametrize(
    ("content", "entry", "message"),
    [
        (lambda: text(sep=";", decimal=","), {}, "line 2: '5000,0' under .* decimal points"),
        (
            lambda: "Session 1\n" + text(),
            {},
            "line 1: should name the columns, but reads 'Session 1'",
        ),
        (lambda: "Session 1, eyes open\n" + text(), {}, "line 1: should name the columns"),
        (lambda: "Session 1,,,,,\n" + text(), {}, "line 1: should name the columns"),
        (lambda: text(header=False), {}, "line 1: should name the columns"),
        (
            lambda: text() + text(),
            {},
            "line 23298: 'timestamps' under 'timestamps' is not a number",
        ),
        (lambda: text(columns=["C3", "C4", "Marker0"]), {}, "give its `rate`"),
        (text, {"rate": 125}, "`rate` is 125 Hz, but its time stamps show 128.0 Hz"),
        (lambda: cued().frame()[::-1].to_csv(index=False), {}, "run backwards"),
    ],
    ids=[
        "comma",
        "title",
        "titles",
        "padded",
        "headless",
        "joined",
        "timeless",
        "rate",
        "reversed",
    ],
)
def test_a_csv_that_cannot_be_read_for_sure_names_the_cause(content, entry, message, tmp_path):
    (tmp_path / "a.csv").write_text(content())
    with pytest.raises(InputError, match=message):
        read(tmp_path / "a.csv", **entry)


def test_a_csv_in_utf16_is_read_with_its_encoding(tmp_path):
    (tmp_path / "a.csv").write_text(text(), "utf-16")
    with pytest.raises(InputError, match="`encoding: utf-16`"):
        read(tmp_path / "a.csv")
    assert_same(read(tmp_path / "a.csv", encoding="utf-16")[0], plain(tmp_path))


def test_rows_lost_from_a_csv_cost_their_trial(tmp_path):
    cued().frame().drop(range(3 * RATE, 3 * RATE + 12)).to_csv(tmp_path / "a.csv", index=False)
    _, receipt = read(tmp_path / "a.csv")
    assert counted(receipt) == (19, 10, 1)
    assert "across a pause or boundary (at 2.0 s)" in noted(receipt)


def test_a_file_of_events_counts_the_pauses_of_an_edf_and_the_lost_rows_of_a_csv(tmp_path):
    planted, expected = cued(), plain(tmp_path)
    late = planted.onsets / RATE + 3 * (planted.onsets > 66 * RATE)
    pd.DataFrame({"onset": late, "value": planted.codes}).to_csv(tmp_path / "e.csv")
    frame = planted.frame().drop(columns="Marker0")
    frame.loc[66 * RATE :, "timestamps"] += 3
    frame.to_csv(tmp_path / "a.csv", index=False)
    for path in (tmp_path / "a.csv", write_paused_edf(tmp_path / "a.edf", planted, 66, 3)):
        assert_same(read(path, events_file="e.csv")[0], expected)


def with_dates(frame):
    return frame.assign(timestamps=pd.to_datetime(frame.timestamps, unit="s")).drop(range(400, 500))


def with_a_blank_stamp(frame):
    return frame.assign(timestamps=frame.timestamps.mask(frame.index == 9000)).drop(range(400, 500))


def with_empty_rows(frame):
    return frame.drop(columns="timestamps").mask(pd.Series(frame.index // 100 == 4), axis=0)


def with_a_bad_mark(frame):
    return frame.assign(note=np.where(frame.index == 400, "BAD_move", ""))


@pytest.mark.parametrize(
    "spoil", [with_dates, with_a_blank_stamp, with_empty_rows, with_a_bad_mark]
)
def test_however_a_csv_shows_a_gap_it_costs_that_trial(spoil, tmp_path):
    spoil(cued().frame()).to_csv(tmp_path / "a.csv", index=False)
    assert counted(read(tmp_path / "a.csv", rate=RATE)[1]) == (19, 10, 1)


def test_markers_in_a_csv_may_be_frequencies_with_fractions(tmp_path):
    frame = cued(hertz=(8, 8.2)).frame()
    frame.assign(Marker0=frame.Marker0.map({0: 0, 1: 8, 2: 8.2})).to_csv(
        tmp_path / "a.csv", index=False
    )
    assert read(tmp_path / "a.csv", "ssvep")[0].frequencies.tolist() == [8, 8.2]


def test_another_type_of_file_gets_the_list_of_those_that_work(tmp_path):
    (tmp_path / "a.npy").touch()
    with pytest.raises(InputError, match=r"one of \.fif, .*\.xdf, .*\.csv, .* convert arrays"):
        read(tmp_path / "a.npy")


def test_a_600_channel_edf_is_refused_from_its_header_under_a_memory_cap(tmp_path):
    wide = cued(2, channels=tuple(f"E{k}" for k in range(600)))
    path, n_records = write_edf(tmp_path / "a.edf", wide), 40_000
    with path.open("r+b") as file:  # a sparse file of 6 GB
        file.seek(236)
        file.write(f"{n_records:<8}".encode())
        file.truncate(256 * 601 + n_records * 600 * RATE * 2)
    done = subprocess.run(
        [sys.executable, "-c", "from bcirobust.cli import main; main()", "inspect", path],
        cwd=ROOT / "scripts",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30)),
        capture_output=True,
        text=True,
    )
    assert done.stderr.startswith(f"Error: {path}: 600 channels × 5120000 samples is beyond")
