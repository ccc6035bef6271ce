"""However a cue was marked and saved, it gives the same trial, and nothing else gives one."""

import tempfile
from dataclasses import replace
from pathlib import Path

import mne
import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy.signal import resample

from bcirobust.errors import InputError
from bcirobust.recordings.triggers import decode
from planted import HANDS, RATE, cued, read, write_bids, write_edf, write_openbci, write_xdf
from support import counted, noted, saved


def glitched(planted):
    """Each edge passes through a wrong code, and a spike comes between the trials."""
    line = planted.trigger(20) + 4 * (planted.trigger(20) > 0)
    line[planted.onsets - 1], line[planted.onsets + 20] = 4, planted.codes
    line[planted.onsets[::3] + 5 * RATE] = 5
    return line


def with_button(planted, first, last):
    line = planted.trigger(2 * RATE)
    line[planted.onsets[::2, None] + np.arange(first, last)] += 256
    return line


def in_steps(planted):
    """A fixation code leads into each cue, and the line never rests."""
    line = np.full(planted.microvolts.shape[1], 9.0)
    return np.where(planted.trigger(RATE) > 0, planted.trigger(RATE), line)


STYLES = {
    "one sample": lambda p: p.trigger(1),
    "held": lambda p: p.trigger(4 * RATE),
    "never zero": in_steps,
    "status bits": lambda p: p.trigger() + 0x7F00,
    "button within": lambda p: with_button(p, RATE, RATE + 30),
    "button over the onset": lambda p: with_button(p, -20, 20),
    "glitches": glitched,
}


def stim_fif(folder, planted, line):
    return saved(planted.raw(False, STI101=(line, "stim")), folder / "a_raw.fif"), {}


def stim_bdf(folder, planted, line):
    return write_edf(folder / "a.bdf", planted, [("Status", line + 2**16)], bdf=True), {}


def named_edf(folder, planted, line):
    return write_edf(folder / "a.edf", planted, [("DC01", line)]), {"stim_channel": "DC01"}


def column(folder, planted, line):
    planted.frame().assign(Marker0=line).to_csv(folder / "a.csv", index=False)
    return folder / "a.csv", {}


def exported(suffix):
    def write(folder, planted):
        planted.raw().export(folder / f"a.{suffix}")
        prefix = "Comment/" * (suffix == "vhdr")
        return folder / f"a.{suffix}", {"events": {prefix + k: v for k, v in HANDS.items()}}

    return write


def beside(name, save):
    def write(folder, planted):
        save(planted, folder / name)
        return saved(planted.raw(False), folder / "a_raw.fif"), {"events_file": name}

    return write


def in_words(folder, planted):
    words = pd.Series(planted.trigger(9)).map({1: "go left", 2: "go right"})
    planted.frame().drop(columns=["Marker0", "timestamps"]).assign(cue=words).to_csv(
        folder / "a.tsv", sep="\t"
    )
    return folder / "a.tsv", {"rate": RATE, "events": {"go left": "left", "go right": "right"}}


MARKED = {
    **{suffix: exported(suffix) for suffix in ("edf", "bdf", "vhdr", "set")},
    "xdf": lambda folder, p: (write_xdf(folder / "a.xdf", p), {}),
    "openbci": lambda folder, p: (write_openbci(folder / "a.txt", p), {}),
    "bids": lambda folder, p: (write_bids(folder / "bids", p), {}),
    "words": in_words,
    "seconds": beside(
        "e.csv", lambda p, to: pd.DataFrame({"Onset": p.onsets / RATE, "Event": p.codes}).to_csv(to)
    ),
    "samples": beside(
        "e.tsv",
        lambda p, to: pd.DataFrame({"sample": p.onsets, "value": 1.0 * p.codes}).to_csv(
            to, sep="\t", index=False
        ),
    ),
    "mne events": beside(
        "e-eve.txt", lambda p, to: mne.write_events(to, np.c_[p.onsets, 0 * p.codes, p.codes])
    ),
    **{
        f"annotations {name}": beside(name, lambda p, to: p.raw().annotations.save(to))
        for name in ("e.txt", "e-annot.fif")
    },
}


def assert_gives_the_planted_trials(planted, path, entry):
    plain, _ = read(saved(planted.raw(), path.parent / "plain_raw.fif"))
    trials, receipt = read(path, **entry)
    assert (trials.labels + 1).tolist() == planted.codes.tolist()
    assert counted(receipt)[2] == 0
    np.testing.assert_allclose(trials.signals, plain.signals, atol=0.03)


@pytest.mark.parametrize("form", MARKED)
@settings(max_examples=3, phases=[Phase.generate])
@given(st.integers(0, 999), st.integers(6, 9))
def test_every_format_gives_the_planted_trials(form, seed, spacing):
    planted = cued(12, seed, spacing=spacing)
    with tempfile.TemporaryDirectory() as folder:
        assert_gives_the_planted_trials(planted, *MARKED[form](Path(folder), planted))


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("write", [stim_fif, stim_bdf, named_edf, column])
@settings(max_examples=2, phases=[Phase.generate])
@given(st.integers(0, 999))
def test_every_trigger_style_gives_the_planted_trials(write, style, seed):
    planted = cued(12, seed)
    with tempfile.TemporaryDirectory() as folder:
        path, entry = write(Path(folder), planted, STYLES[style](planted))
        entry |= {"events": {5: "left", 6: "right"}} if style == "glitches" else {}
        assert_gives_the_planted_trials(planted, path, entry)


@pytest.mark.parametrize(
    ("steps", "cues"),
    [
        ([0, 3, 1, 0, 2], "312"),
        ([0, 1, 5, 1, 0, 2], "12"),
        ([0, 1, 99, 1, 0, 2], "12"),
        ([0, 4, 5, 0, 6, 0, 1], "1"),
        ([0, 1, 3, 1, 2, 3, 2, 1, 3, 2, 1, 2, 3], "131232132123"),
    ],
    ids=["falling", "low button", "response code", "other codes", "flashes without gaps"],
)
def test_a_cue_begins_where_its_code_does(steps, cues):
    is_cue = set(cues).__contains__
    events = decode("x", np.repeat([*steps, 0], 10), RATE, is_cue)
    assert "".join(filter(is_cue, events.names)) == cues


@pytest.mark.parametrize(
    ("steps", "lengths", "cues"),
    [
        ([0, 1, 0, 2] * 3 + [0, 1], [50, 3] * 6 + [50, 1], "121212"),
        ([0, 1, 0, 2] * 3, [50, 5] * 2 + [50, 1] * 4, "121212"),
        ([0, 3, 1, 0, 3, 2] * 2, [50, 50, 1] * 4, "1212"),
        ([0, 1, 65, 1, 0, 2, 66, 2, 0, 65, 1], [20] * 11, "121"),
    ],
    ids=[
        "spike among short pulses",
        "pulses of two lengths",
        "after a held code",
        "button with the cue",
    ],
)
def test_brief_pulses_are_told_from_glitches(steps, lengths, cues):
    events = decode("x", np.repeat([*steps, 0], [*lengths, 50]), RATE, HANDS.__contains__)
    assert "".join(filter(HANDS.__contains__, events.names)) == cues


def test_a_few_annotations_do_not_displace_a_channel_with_all_cues(tmp_path):
    raw = cued().without(range(2, 30)).raw(STI101=(cued().trigger(), "stim"))
    assert counted(read(saved(raw, tmp_path / "a_raw.fif"))[1]) == (20, 10, 0)


def test_undated_annotations_beside_a_cropped_recording_are_refused(tmp_path):
    raw = cued().raw().crop(7)
    raw.annotations.save(tmp_path / "a-annot.fif")
    with pytest.raises(InputError, match="not known where its times start"):
        read(saved(raw, tmp_path / "a_raw.fif"), events_file="a-annot.fif")


@pytest.mark.parametrize(("held", "first"), [(3, 13), (10, 0)])
def test_a_code_at_the_first_sample_counts_only_if_it_is_whole(held, first):
    line = np.repeat([1, 0, 2, 0, 1, 0], [held, 10, 10, 10, 10, 10])
    assert decode("x", line, RATE, str.isdecimal).onsets[0] == first


def test_bit_lines_beside_the_combined_channel_make_no_trial(tmp_path):
    planted = cued(codes=np.tile([1, 2], 15))
    line = np.where(planted.trigger() == 2, 5, planted.trigger())
    bits = {f"STI 00{k + 1}": (5.0 * (line.astype(int) >> k & 1), "stim") for k in range(3)}
    raw = planted.raw(False, **bits, **{"STI 014": (line, "stim")})
    assert counted(read(saved(raw, tmp_path / "a_raw.fif"), events={1: "l", 5: "r"})[1]) == (
        20,
        10,
        0,
    )


def test_annotations_and_a_stim_channel_after_resampling_count_once(tmp_path):
    planted = replace(cued(), onsets=cued().onsets + np.arange(30))
    raw = planted.raw(STI101=(planted.trigger(), "stim")).resample(100)
    _, receipt = read(saved(raw, tmp_path / "a_raw.fif"))
    assert counted(receipt) == (20, 10, 0)
    assert (
        "Used: the annotations. Not used: channel STI101, which has the same cues up to"
        in noted(receipt)
    )


def test_a_resampled_marker_channel_is_refused_by_name(tmp_path):
    planted = cued()
    line = resample(np.repeat(planted.trigger(), 3)[1:-2], len(planted.trigger()))
    path = saved(planted.raw(False, Marker=(line, "misc")), tmp_path / "a_raw.fif")
    with pytest.raises(InputError, match="channel Marker holds values between whole numbers"):
        read(path, stim_channel="Marker")


def test_events_tsv_goes_before_the_status_channel_that_it_repeats_a_sample_later(tmp_path):
    planted = cued(24, hertz=(8, 10.5, 13, 14.25))
    write_bids(
        tmp_path, planted, extra=[("Status", planted.trigger())], onset=(planted.onsets + 1) / RATE
    )
    *_, receipt = read(
        tmp_path, "ssvep", events={1: 8, 2: 10.5, 3: 13, 4: 14.25}, ssvep={"band": [7, 45]}
    )
    assert counted(receipt) == (4, 20, 0)
    assert (
        "events.tsv. Not used: channel Status, which has the same cues up to 8 ms apart"
        in noted(receipt)
    )


def test_a_bids_trial_with_an_odd_value_keeps_its_type(tmp_path):
    for run in (1, 2):
        planted = cued(20, run)
        values = np.where(
            np.arange(20) == np.argmax(planted.codes == 1), 10 * run - 9, planted.codes
        )
        write_bids(
            tmp_path, planted, run, trial_type=[HANDS[str(c)] for c in planted.codes], value=values
        )
    _, receipt = read(tmp_path, events={"left": "left", "right": "right"})
    assert [(c.label, c.n_used) for c in receipt.counts if c.part == "test"] == [
        ("left", 10),
        ("right", 10),
    ]


def test_bids_keeps_the_files_own_bad_spans_and_its_channels_status(tmp_path):
    write_bids(tmp_path, cued(), annotations=[(9, "BAD_move")])
    table = {"name": cued().channels, "type": ["EEG", "EEG", "EEG", "EOG"], "units": "uV"}
    pd.DataFrame(table | {"status": ["good", "good", "bad", "good"]}).to_csv(
        tmp_path / "sub-01/eeg/sub-01_task-a_run-1_channels.tsv", sep="\t", index=False
    )
    trials, receipt = read(tmp_path)
    assert (trials.channels, counted(receipt)) == (("C3", "C4"), (19, 10, 1))


def test_a_named_channel_goes_before_annotations_and_their_difference_is_noted(tmp_path):
    raw = cued().without([0, 1]).raw(codes=(cued().trigger(), "misc"))
    _, receipt = read(saved(raw, tmp_path / "a_raw.fif"), stim_channel="codes")
    assert counted(receipt) == (20, 10, 0)
    assert "Not used: the annotations, which has 28 cues, not 30" in noted(receipt)


def test_two_stim_channels_with_different_cues_need_a_choice(tmp_path):
    raw = cued().raw(False, A=(cued().trigger(), "stim"), B=(cued(seed=1).trigger(), "stim"))
    with pytest.raises(InputError, match="channel A, channel B have different cues; name one"):
        read(path := saved(raw, tmp_path / "a_raw.fif"))
    assert (read(path, stim_channel="A")[0].labels + 1).tolist() == cued().codes.tolist()


@pytest.mark.parametrize(
    ("late", "same", "n_left_out", "words"),
    [
        (0, True, 0, "1 of its cues are marked twice"),
        (2, True, 1, "repeating the cue before"),
        (3 * RATE, True, 1, "repeating the cue before"),
        (0, False, 2, "at once with a different cue"),
    ],
)
def test_cues_that_come_too_close_make_no_extra_trial(late, same, n_left_out, words, tmp_path):
    planted = cued()
    planted = planted.adding(
        planted.onsets[3] + late, planted.codes[3] if same else 3 - planted.codes[3]
    )
    _, receipt = read(saved(planted.raw(), tmp_path / "a_raw.fif"))
    assert counted(receipt) == (20 - (not same), 10, n_left_out)
    assert words in noted(receipt)


def test_a_test_session_without_cues_is_named_with_its_events(tmp_path):
    saved(cued().raw(), tmp_path / "s1_1_raw.fif")
    saved(cued(seed=1).raw(), tmp_path / "s1_2_raw.fif")
    raw = cued(seed=2).raw()
    raw.annotations.rename({"1": "783", "2": "783"})
    saved(raw, tmp_path / "s1_3_raw.fif")
    with pytest.raises(InputError, match=r"s1_3_raw.fif: is test session 3, .* '783' × 30"):
        read(pattern := tmp_path / "s{subject}_{session}_raw.fif", test_sessions=[2, 3])
    assert "s1_3_raw.fif: gives no trial. Its events are '783' × 30" in noted(read(pattern)[1])


def test_an_events_file_follows_the_paths_fields_and_counts_cues_past_the_end(tmp_path):
    for run in (1, 2):
        planted = cued(10, run)
        saved(planted.raw(False), tmp_path / f"r{run}_raw.fif")
        table = {"onset": [*planted.onsets / RATE, 999], "label": [*planted.codes, 1]}
        pd.DataFrame(table).to_csv(tmp_path / f"r{run}.csv", index=False)
    trials, receipt = read(tmp_path / "r{run}_raw.fif", events_file=tmp_path / "r{run}.csv")
    assert (trials.labels[10:] + 1).tolist() == planted.codes.tolist()
    assert counted(receipt) == (10, 10, 2)
    with pytest.raises(InputError, match=r"`events_file` r1\.tsv does not exist"):
        read(tmp_path / "r{run}_raw.fif", events_file="r{run}.tsv")
