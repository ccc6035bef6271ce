"""Users' estimators and modules: what they get, what becomes of their answers, and their
mistakes."""

from functools import cache
from zipfile import ZipFile

import joblib
import mne
import numpy as np
import pytest
import torch
from scipy.signal import butter, sosfiltfilt
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from torch import nn

import bcirobust as br
from my_lab import PowerNet, csp_lda, svm, xdawn_mdm
from planted import cued
from support import simulated_raw

KEYBOARD = {
    "matrix": ["ABCDEF", "GHIJKL", "MNOPQR", "STUVWX", "YZ1234", "56789_"],
    "code_order": "columns_first",
}


@cache
def trials(paradigm, subject=1):
    sizes = {
        "p300": {"n_channels": 6, "n_trials": 15, "n_repeats": 4},
        "ssvep": {"n_classes": 4, "n_trials": 100, "calibration_blocks": 20},
        "imagery": {"n_channels": 7, "n_trials": 192},
    }
    return br.prepare(source="simulated", paradigm=paradigm, subjects=[subject], **sizes[paradigm])


def vectorised(classifier):
    return make_pipeline(mne.decoding.Vectorizer(), classifier)


@pytest.mark.parametrize("build", [xdawn_mdm, svm])
def test_a_p300_pipeline_scores_as_in_a_plain_script(build):
    train, test = trials("p300")
    decoder = br.fit(build(), train)
    plain = build().fit(
        *(a.astype(t) for a, t in zip(decoder.inputs(train), (float, int), strict=True))
    )
    epochs, is_target = decoder.inputs(test)
    is_svm = build is svm
    scores = expit(plain.decision_function(epochs)) if is_svm else plain.predict_proba(epochs)[:, 1]
    votes = np.einsum("nf,nfk->nk", scores.reshape(len(test), -1), test.lit[test.codes])
    (row,) = br.score(decoder, test).itertuples()
    assert row.flash_auc == pytest.approx(roc_auc_score(is_target, scores), abs=1e-4)
    assert row.user_score == np.mean(votes.argmax(axis=1) == test.labels)
    assert row.flash_auc > 0.6


@pytest.mark.parametrize(("paradigm", "build"), [("imagery", csp_lda), ("ssvep", svm)])
def test_other_pipelines_predict_as_in_a_plain_script(paradigm, build):
    train, test = trials(paradigm)
    decoder = br.fit(build, train)
    signals, labels = decoder.inputs(train)
    expected = build().fit(signals.astype(float), labels).predict(decoder.inputs(test)[0])
    assert decoder.predict(test).predicted.tolist() == [test.classes[k] for k in expected]
    assert np.mean(expected == test.labels) > 0.6


@pytest.mark.parametrize("paradigm", ["p300", "ssvep", "imagery"])
def test_it_gets_band_passed_microvolts_in_the_caps_order(paradigm):
    raw = simulated_raw(
        paradigm,
        n_channels=5,
        n_trials=24,
        **({"n_classes": 2} if paradigm != "p300" else {"n_repeats": 2}),
    )
    raw.reorder_channels(sorted(raw.ch_names, reverse=True))
    keys = {
        "p300": KEYBOARD | {"target_events": ["target"]},
        "ssvep": {},
        "imagery": {"events": {"left_hand": "l", "right_hand": "r"}},
    }
    train, test = br.prepare(raw, paradigm=paradigm, **keys[paradigm])
    ours = br.fit(svm, train, band=[8, 30]).inputs(test)[0][0]
    rate = raw.info["sfreq"]
    whole = sosfiltfilt(butter(4, [8, 30], "bandpass", fs=rate, output="sos"), 1e6 * raw.get_data())
    start = int((test.cue_seconds[0] + 0.13 * (paradigm == "ssvep")) * rate + 1e-3)
    theirs = whole[:, start : start + ours.shape[1]]
    middle = slice(2 * ours.shape[1] // 5, 3 * ours.shape[1] // 5)  # the filters' edges differ
    np.testing.assert_allclose(ours[:, middle], theirs[:, middle], atol=0.02 * theirs.std())


def test_a_frozen_network_scores_as_in_its_owners_script(tmp_path):
    raw = simulated_raw("p300", n_channels=8, n_trials=18, n_repeats=4)
    cap, band = sorted(raw.ch_names, reverse=True)[:6], (1, 20)
    filtered = raw.copy().reorder_channels(cap).filter(*band, method="iir")
    events, codes = mne.events_from_annotations(filtered)
    is_flash = events[:, 2] != codes["target"]
    is_target = np.isin(events[is_flash, 0], events[~is_flash, 0])
    epochs = mne.Epochs(
        filtered, events[is_flash], tmin=0, tmax=0.6 - 1 / 240, baseline=None, preload=True
    )
    microvolts = epochs.resample(120).get_data(units="uV").reshape(len(epochs), -1)
    known = np.arange(len(epochs)) < len(epochs) * 2 // 3
    regression = LogisticRegression(C=1e-4).fit(microvolts[known], is_target[known])
    net = nn.Sequential(nn.Flatten(), nn.Linear(microvolts.shape[1], 1), nn.Sigmoid())
    weights = {
        "1.weight": torch.tensor(regression.coef_),
        "1.bias": torch.tensor(regression.intercept_),
    }
    torch.save({"state_dict": weights}, tmp_path / "s7.pt")

    train, test = br.prepare(raw, paradigm="p300", subject=7, target_events=["target"], **KEYBOARD)
    decoder = br.fit(
        net, train, trained=tmp_path / "s{subject}.pt", channels=cap, band=band, rate=120
    )
    owners = roc_auc_score(is_target[~known], regression.decision_function(microvolts[~known]))
    (row,) = br.score(decoder, test).itertuples()
    assert (row.flash_auc, row.access) == (pytest.approx(owners, abs=0.005), "gradients")
    assert owners > 0.75


@pytest.mark.parametrize("paradigm", ["ssvep", "imagery"])
def test_a_module_is_trained_on_a_copy_and_comes_back_from_its_checkpoint(paradigm, tmp_path):
    flicker = {"paradigm": "ssvep", "events": {1: 9, 2: 23}, "calibration_blocks": 8}
    is_flicker = paradigm == "ssvep"
    train, test = (
        br.prepare(cued(hertz=(9, 23)).raw(), **flicker) if is_flicker else trials(paradigm)
    )
    torch.manual_seed(0)
    net = PowerNet(len(train.channels), len(train.classes))
    before = net.filters.weight.clone()
    decoder = br.fit(net, train)
    decoder.save(tmp_path / "net.pt")
    assert torch.equal(net.filters.weight, before)
    predicted = br.load(tmp_path / "net.pt").predict(test)
    assert predicted.equals(decoder.predict(test))
    assert np.mean(predicted.predicted == predicted.label) > 0.7


def test_a_braindecode_module_with_its_constraints_can_be_saved(tmp_path):
    from braindecode.models import EEGNet

    train, test = trials("imagery")
    brief = {"tuned": {"epochs_within": 1, "min_steps": 1}}
    decoder = br.fit(EEGNet, train, rate=100, recipe_settings=brief)
    decoder.save(tmp_path / "net.pt")
    assert br.load(tmp_path / "net.pt").predict(test).equals(decoder.predict(test))


@pytest.mark.parametrize(
    ("labels", "classes"),
    [([0, 1], None), (["left_hand", "right_hand"], None), ([7, 3], ["right_hand", "left_hand"])],
)
def test_a_trained_estimators_own_labels_are_matched_to_the_classes(labels, classes, tmp_path):
    train, test = trials("imagery")
    ours = br.fit(csp_lda, train)
    signals, indices = ours.inputs(train)
    joblib.dump(
        csp_lda().fit(signals.astype(float), np.array(labels)[indices]),
        path := tmp_path / "csp.joblib",
    )
    theirs = br.fit(None, train, trained=path, classes=classes)
    assert theirs.predict(test).predicted.equals(ours.predict(test).predicted)
    assert br.score(theirs, test).uses[0] == "unknown: trained elsewhere"
    if classes:
        with pytest.raises(br.DecoderError, match=r"stand for 3, 7, .* under `classes`"):
            br.fit(None, train, trained=path)


MOABB_FILES = {
    "ssvep": """
name: CCA
paradigms: [SSVEP]
pipeline:
  - {name: SSVEP_CCA, from: moabb.pipelines.classification, parameters: {n_harmonics: 2}}
""",
    "p300": """
name: searched
paradigms: [P300]
pipeline:
  - {name: Vectorizer, from: mne.decoding}
  - {name: RidgeClassifier, from: sklearn.linear_model}
param_grid: {ridgeclassifier__alpha: [1.0e-9, 1.0e+5]}
""",
    "imagery": """
name: bank
paradigms: [FilterBankMotorImagery]
pipeline:
  - {name: ExtendedSSVEPSignal, from: moabb.pipelines.features}
  - {name: LogVariance, from: moabb.pipelines.features}
  - {name: LogisticRegression, from: sklearn.linear_model}
""",
}


@pytest.mark.parametrize("paradigm", MOABB_FILES)
def test_a_moabb_file_gets_its_grid_its_filter_bank_or_its_epochs(paradigm, tmp_path):
    (path := tmp_path / "pipeline.yml").write_text(MOABB_FILES[paradigm])
    train, test = trials(paradigm)
    row = br.score(br.fit(path, train), test).iloc[0]
    assert row[{"p300": "flash_auc", "ssvep": "user_score", "imagery": "accuracy"}[paradigm]] > 0.7


class Answering(BaseEstimator):
    def __init__(self, answer=None):
        self.answer = answer

    def fit(self, signals, labels):
        return self

    def decision_function(self, signals):
        return self.answer(len(signals))


class Unfittable:
    def predict(self, signals):
        return np.zeros(len(signals))


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (Answering(lambda n: np.full((n, 4), np.nan)), "`decision_function` gives NaN"),
        (Answering(lambda n: np.zeros((n, 3))), r"shape \(64, 3\), where \(64, 4\) is needed"),
        (Answering(lambda n: 1 / 0), r"ZeroDivisionError.*test_own_decoders.py, line"),
        (Unfittable(), "Unfittable has no method `fit`"),
        (lambda: 3, "int is no torch module, and has no method `predict`"),
        (LogisticRegression(), r"`fit` on \(n, channels, samples\) = \(80, 9, 312\) failed"),
        (nn.Sequential(nn.Flatten(), nn.Linear(9 * 312, 5)), r"shape \(64, 5\), where \(64, 4\)"),
        (nn.Linear(3, 4), r"`forward` on \(n, channels, samples\) = \(64, 9, 312\) failed"),
    ],
)
def test_a_mistake_is_one_line_with_the_decoder_and_the_cause(mistake, cause):
    with pytest.raises(br.DecoderError, match=f"^decoder mine: .*{cause}") as refusal:
        br.fit(mistake, trials("ssvep")[0], name="mine")
    assert "\n" not in str(refusal.value)


class RelativePower(nn.Module):
    """It gives much the same for any noise, and that lies between 0 and 1."""

    def __init__(self, n_channels, last=torch.positive):
        super().__init__()
        self.readout, self.last = nn.Linear(n_channels, 1), last
        nn.init.constant_(self.readout.weight, 0.0)
        nn.init.constant_(self.readout.bias, 0.5)

    def forward(self, microvolts):
        power = microvolts.var(2).log()
        return self.last(self.readout(power - power.mean(1, keepdim=True))).squeeze(1)


@pytest.mark.parametrize("last", [torch.positive, torch.sigmoid])
def test_a_single_output_is_read_as_what_it_is_before_and_after_training(last, tmp_path):
    train, test = trials("imagery")
    brisk = {"tuned": {"networks": {"other": {"learning_rate": 0.1}}}}
    decoder = br.fit(RelativePower(7, last), train, recipe_settings=brisk)
    assert decoder.classifier.gives_probabilities == (last is torch.sigmoid)
    net, signals = decoder.classifier.module, torch.as_tensor(decoder.inputs(test)[0])
    torch.save(net, tmp_path / "whole.pt")
    br.fit(None, train, trained=tmp_path / "whole.pt").save(tmp_path / "frozen.pt")
    frozen = br.load(tmp_path / "frozen.pt")
    owners = [test.classes[int(output > last(torch.zeros(())))] for output in net(signals)]
    assert (frozen.name, frozen.predict(test).predicted.tolist()) == ("whole", owners)
    assert len(set(owners)) == 2


def test_a_torchscript_file_is_refused_by_its_cause(tmp_path):
    torch.save({}, path := tmp_path / "script.pt")
    with ZipFile(path, "a") as archive:
        archive.writestr("script/constants.pkl", b"")  # which marks it as TorchScript
    with pytest.raises(br.InputError, match=r"script\.pt.*TorchScript archives are no longer"):
        br.fit(None, trials("imagery")[0], trained=path)


def test_code_that_another_python_stored_is_refused_before_it_runs(tmp_path, monkeypatch):
    train, test = trials("imagery")
    decoder = br.fit(
        make_pipeline(FunctionTransformer(lambda x: x.var(2)), LogisticRegression()), train
    )
    decoder.save(lambdas := tmp_path / "lambda.pt")
    br.fit(csp_lda, train).save(imported := tmp_path / "imported.pt")
    assert br.load(lambdas).predict(test).equals(decoder.predict(test))
    monkeypatch.setattr("bcirobust.decoders.pickles.PYTHON", "4.0")
    with pytest.raises(br.InputError, match=r"code for Python 3\.\d+, and this is 4\.0"):
        br.load(lambdas)
    assert len(br.load(imported).predict(test)) == len(test)


def test_arguments_may_hold_objects(tmp_path):
    train, test = trials("ssvep")
    decoder = br.fit(vectorised, train, arguments={"classifier": LogisticRegression()})
    decoder.save(tmp_path / "mine.pt")
    assert br.load(tmp_path / "mine.pt").predict(test).equals(decoder.predict(test))


def test_a_builder_may_name_types_that_are_imported_only_for_checking():
    def build(n_classes: OnlyForChecking):  # noqa: F821
        return make_pipeline(mne.decoding.CSP(2 * n_classes), LogisticRegression())

    train, test = trials("imagery")
    assert br.score(br.fit(build, train), test).accuracy[0] > 0.6
