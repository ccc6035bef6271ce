"""The Python functions and `bcirobust predict`, on MNE objects and on new files."""

import io
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import bcirobust as br
from bcirobust import cli
from planted import HANDS, MATRIX, cued, spelled
from support import ROOT, run, saved

IMAGERY = {"paradigm": "imagery", "events": HANDS, "window": [0, 2]}
TEXT = "BADGEFICHEAD"


def hands(seed=0):
    return cued(seed=seed).raw()


@pytest.fixture(scope="module")
def tangent():
    return br.fit("tangent", br.prepare([hands(1), hands(2)], **IMAGERY)[0])


def predicted(monkeypatch, capsys, *arguments):
    monkeypatch.setattr(sys, "argv", ["bcirobust", "predict", *map(str, arguments)])
    capsys.readouterr()
    cli.main()
    return pd.read_csv(io.StringIO(capsys.readouterr().out), dtype={"label": str, "predicted": str})


def test_importing_it_loads_nothing_heavy(tmp_path):
    code = "import sys, bcirobust; print({'torch', 'mne', 'numpy', 'pandas'} & sys.modules.keys())"
    assert (
        run([sys.executable, "-c", code], tmp_path, PYTHONPATH=str(ROOT / "scripts")) == "set()\n"
    )


def test_it_is_quiet_and_leaves_the_callers_objects_and_lots_alone(capfd):
    raw = cued(hertz=(9, 13)).raw()
    before, lots = raw.get_data(), torch.get_rng_state()
    capfd.readouterr()
    train, test = br.prepare(raw, paradigm="ssvep", events={1: 9, 2: 13}, steps=2, budgets_db=[9])
    decoder = br.fit("cca", train)
    assert br.attack(decoder, train, test).trial_spr_db.tolist() == [9, 9]
    assert capfd.readouterr() == ("", "")
    assert (raw.get_data() == before).all()
    assert torch.equal(lots, torch.get_rng_state())
    br.attack(decoder, train, test, progress=True)
    assert "budget" in capfd.readouterr().err


def test_objects_paths_and_a_pattern_give_the_same_trials(tmp_path):
    raws = [hands(1), hands(2)]
    paths = [saved(raw, tmp_path / f"s4_r{run}_raw.fif") for run, raw in enumerate(raws, 1)]
    pattern = tmp_path / "s{subject}_r{run}_raw.fif"
    first, *others = (br.prepare(given, **IMAGERY)[1] for given in (raws, paths, pattern))
    for other in others:
        np.testing.assert_array_equal(other.signals, first.signals)
    assert others[1].subject == "4"


def test_the_protocol_follows_who_was_trained_on():
    (train, test), (second, _), (third, _) = (
        br.prepare(hands(k), subject=k, **IMAGERY) for k in (1, 2, 3)
    )
    found = [
        br.score(br.fit("tangent", people), test).protocol[0]
        for people in (train, [train, second], [second, third])
    ]
    assert found == ["within", "pooled", "loso"]


def test_trials_that_a_decoder_has_seen_are_known_under_another_split(tangent, tmp_path):
    tangent.save(tmp_path / "tangent.pt")
    _, seen = br.prepare([hands(1), hands(2)], **IMAGERY, test_runs=[1])
    with pytest.warns(UserWarning, match="was fitted on 30 of these trials"):
        assert br.score(br.load(tmp_path / "tangent.pt"), seen).protocol[0] == "within"
    assert br.score(tangent, br.prepare(hands(3), **IMAGERY)[1]).protocol[0] == "unknown"
    flicker = {"paradigm": "ssvep", "events": {1: 9, 2: 13}}
    train, _ = br.prepare(cued(hertz=(9, 13)).raw(), **flicker, calibration_blocks=3)
    _, test = br.prepare(cued(hertz=(9, 13)).raw(), **flicker)
    with pytest.raises(br.InputError, match="other trials than it is crafted on"):
        br.attack(br.fit("cca", train), train, test)


def test_microvolts_that_are_stored_as_volts_are_named(tangent):
    raw = hands().apply_function(lambda signal: 1e6 * signal)
    for call in (lambda: br.prepare(raw, **IMAGERY), lambda: tangent.predict(raw)):
        with pytest.warns(UserWarning, match="so its unit is wrong"):
            call()


def test_a_speller_is_fitted_on_several_people_with_their_own_rounds_and_channels():
    people = [
        br.prepare(spelled(TEXT, rounds, seed=rounds)[0].raw(), **MATRIX, text=TEXT, **keys)
        for rounds, keys in ((3, {}), (5, {"exclude_channels": ["C3"]}), (4, {}))
    ]
    decoder = br.fit("lda", [train for train, _ in people[:2]])
    assert "C3" not in decoder.front_end.channels
    assert br.score(decoder, people[2][1]).user_score.min() == 1


def test_a_free_spelling_in_another_channel_order_is_typed(tmp_path, monkeypatch, capsys):
    train, _ = br.prepare(spelled(TEXT)[0].raw(), **MATRIX, text=TEXT)
    br.fit("lda", train).save(tmp_path / "lda.pt")
    raw = spelled("CHIEF", [4, 3, 4, 4, 2], seed=5)[0].raw()
    path = saved(raw.reorder_channels(raw.ch_names[::-1]), tmp_path / "new_raw.fif")
    frame = predicted(monkeypatch, capsys, tmp_path / "lda.pt", path)
    assert ("".join(frame.predicted), frame.label.isna().all()) == ("CHIEF", True)


def test_a_recording_with_one_class_and_a_bad_span_is_predicted_where_it_is_sound(tangent):
    planted = cued(seed=7)
    raw = planted.without(np.flatnonzero(planted.codes == 2)).raw()
    first = planted.onsets[planted.codes == 1][0] / raw.info["sfreq"]
    raw.annotations.append(first + 1, 0.1, "BAD_")
    with pytest.warns(UserWarning, match="1 left out, in a span that is marked bad"):
        frame = tangent.predict(raw)
    assert len(frame) == np.sum(planted.codes == 1) - 1
    assert frame.cue_seconds.min() > first


def test_new_ssvep_events_are_matched_by_frequency():
    keys = {"paradigm": "ssvep", "events": {1: 9, 2: 13}, "characters": {1: "yes", 2: "no"}}
    decoder = br.fit("cca", br.prepare(cued(hertz=(9, 13)).raw(), **keys)[0])
    frame = decoder.predict(cued(hertz=(13, 9), seed=3).raw(), events={1: 13, 2: 9})
    assert frame.predicted.equals(frame.label)


def test_a_checkpoint_of_format_1_predicts_once_it_is_told_the_events(
    tmp_path, monkeypatch, capsys
):
    """The same keys as then, and no others. Its alignment had no floor."""
    brief = {"tuned": {"floor": 0, "epochs_within": 1, "min_steps": 30}}
    decoder = br.fit(
        "shallow", br.prepare([hands(1), hands(2)], **IMAGERY)[0], recipe_settings=brief
    )
    decoder.save(path := tmp_path / "seed-0.pt")
    stored = torch.load(path, weights_only=True)
    keys = [
        "model",
        "class_name",
        "arguments",
        "dense",
        "state_dict",
        "classes",
        "channels",
        "simulated",
    ]
    steps = {key: stored["preprocessing"][key] for key in ("window", "rate", "band", "normalise")}
    torch.save({key: stored[key] for key in keys} | {"format": 1, "preprocessing": steps}, path)
    new = saved(hands(3), tmp_path / "new_raw.fif")
    with pytest.raises(SystemExit, match="say under `events`"):
        predicted(monkeypatch, capsys, path, new)
    frame = predicted(monkeypatch, capsys, path, new, "--set", f"events={HANDS}")
    unlimited = replace(decoder, front_end=replace(decoder.front_end, outlier_limit=np.inf))
    np.testing.assert_allclose(frame.confidence, unlimited.predict(new).confidence)


def test_a_new_recording_does_not_get_the_events_file_of_an_old_one(tmp_path):
    planted = cued()
    events = {"onset": planted.onsets / planted.raw().info["sfreq"], "trial_type": planted.codes}
    pd.DataFrame(events).to_csv(tmp_path / "events.csv", index=False)
    old, new = (saved(planted.raw(), tmp_path / f"{name}_raw.fif") for name in ("old", "new"))
    decoder = br.fit("tangent", br.prepare(old, **IMAGERY, events_file="events.csv")[0])
    with pytest.raises(br.InputError, match="give this one's `events_file`"):
        decoder.predict(new)
    assert len(decoder.predict(new, events_file="events.csv")) == len(planted.codes)


def flat_c3():
    return hands().apply_function(lambda signal: 0 * signal, ["C3"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: br.prepare(np.zeros((3, 99)), **IMAGERY), "a recording is a path, or MNE's"),
        (lambda d: br.prepare(hands(), **IMAGERY, test_run=[2]), "did you mean 'test_runs'"),
        (lambda d: br.prepare(hands(), **IMAGERY, epsilon=1), "it belongs under `p300`"),
        (lambda d: br.prepare(hands()), "needs `paradigm`"),
        (lambda d: br.fit("tangnt", br.prepare(hands(), **IMAGERY)[0]), "did you mean 'tangent'"),
        (lambda d: br.fit("tangent", hands()), "expected trials from `prepare`"),
        (
            lambda d: br.fit("tangent", br.prepare(hands(), **IMAGERY)[0], window=[0, 1]),
            "no effect",
        ),
        (lambda d: br.attack(d, *br.prepare(hands(), **IMAGERY), epsilon=1), "no effect"),
        (lambda d: br.score(d, br.prepare(hands(), **IMAGERY | {"window": [0, 1]})[1]), "`window`"),
        (lambda d: d.predict(hands().drop_channels("C3")), "the decoder needs C3"),
        (lambda d: d.predict(flat_c3()), "channel C3 is flat, and the decoder needs it"),
        (lambda d: d.predict(hands(), events={1: "up", 2: "down"}), "none of the decoder's"),
        (lambda d: d.predict("nowhere.edf"), "nowhere.edf: no such file"),
        (lambda d: br.load(ROOT / "README.md"), "cannot be read as a checkpoint"),
    ],
)
def test_bad_input_is_named(call, message, tangent):
    with pytest.raises(br.InputError, match=message) as refusal:
        call(tangent)
    assert not str(refusal.value).startswith("config")
