import pytest
import yaml

from bcirobust.errors import InputError
from bcirobust.workflow import folds
from bcirobust.workflow.fingerprint import fingerprint
from support import dataset, plan, simulated


def from_text(text, folder, encoding="utf-8"):
    (path := folder / "mine.yaml").write_bytes(text.encode(encoding))
    return plan(yaml.safe_load(path.read_bytes()), [path])


def study(entry):
    return f"studies: {{mine: {{datasets: {{d: {entry}}}}}}}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p300: {epsilom: 1}", r"p300.epsilom: unknown key; did you mean 'epsilon'"),
        ("studeis: {}", "did you mean 'studies'"),
        ("epsilon: 1", "epsilon: unknown key; it belongs under `p300`"),
        ("studies: {mine: {ssvep: {epsilon: 1}}}", r"studies.mine.ssvep.epsilon: .* under `p300`"),
        ("imagery: {recipe_settings: {x: {base: tuned, mirorr: true}}}", "did you mean 'mirror'"),
        ("p300: {epsilon: -1}", "p300.epsilon: .*greater than 0"),
        ("p300: {epsilon: .nan}", "finite"),
        ("p300: {steps: yes}", "not a truth value"),
        ("ssvep: {band: [45, 7]}", "first value should be below"),
        ("ssvep: {victims: [ca]}", "did you mean 'cca'"),
        ("ssvep: {victims: [etrca]}", "set `calibration_blocks` to 2"),
        ("p300: {attacks: [sinusoid]}", "unknown name 'sinusoid'"),
        ("p300: {victims: ['nowhere:Victim']}", "no module 'nowhere'"),
        ("imagery: {models: [ATCnet]}", "did you mean 'ATCNet'"),
        ("imagery: {seeds: [1, 1]}", "twice"),
        ("imagery: {recipe_settings: {a: {base: b}, b: {base: a}}}", "base: unknown name"),
        ("imagery: {recipe_settings: {adapted: {mirror: false}}}", "nothing but `adapt_rate`"),
        ("downloads: {urls: {wang216: x}}", "did you mean 'wang2016'"),
        ("decoders: {lda: {build: 'os:x'}}", "decoders.lda: a built-in decoder has that name"),
        ("decoders: {m: {rate: 128}}", "decoders.m: needs `build` or `trained`"),
        ("decoders: {m: {build: lda, rate: 128}}", "`band` and `guard`, but no `rate`"),
        ("decoders: {m: {build: 'os:x', chanels: [Cz]}}", "did you mean 'channels'"),
        ("decoders: {m: {build: 'os:x', unit: microvolt}}", "decoders.m.unit: "),
        ("decoders: {m: {build: 'os:x', classes: [a, b]}}", "`classes` is for a `trained`"),
        ("decoders: {m: {build: 'nowhere:x'}}\np300: {victims: [m]}", "m.build: found no module"),
        ("decoders: {m: {build: a.yml}}\nimagery: {models: [m]}", "m.build: a.yml: no such file"),
        ("decoders: {m: {build: cca}}\np300: {victims: [m]}", "m.build: unknown name 'cca'"),
        ("decoders: {mine: {build: lda}}\np300: {victims: [mien]}", "did you mean 'mine'"),
        ("run: [papr]", "did you mean 'paper'"),
        ("studies: {mine: {}}", "needs `datasets`"),
        ("studies: {my study: {}}", "letters, digits"),
        ("seed: 1\nseed: 2", "line 2: `seed` is given twice"),
        (study("{source: wang2016, subjects: [010]}"), 'YAML reads 010 as 8; write "010"'),
        (study("{source: wang2016, matrix: [AB, CD]}"), "matrix: means nothing to ssvep"),
        (study("{source: wang2016, p300: {epsilon: 1}}"), "this is a dataset of `ssvep`"),
        (study("{source: recordings, path: x}"), "needs `paradigm`"),
        (
            study("{source: recordings, paradigm: p300, path: x, matrix: [AB, CD]}"),
            "need `code_order`",
        ),
        (study("{source: recordings, paradigm: p300, path: x, matrix: [AB, CDE]}"), "equally long"),
        (
            study("{source: recordings, paradigm: imagery, path: x, events: {T1: on}}"),
            "put it in quotes",
        ),
    ],
)
def test_a_wrong_config_is_refused_with_the_key_and_the_cause(text, message, tmp_path):
    with pytest.raises(InputError, match=message) as refusal:
        from_text(text, tmp_path)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("subject", ["7", '"7"', '"07"', "07", "007"])
@pytest.mark.parametrize("name", ["7", "07"])
def test_a_config_as_people_save_it_means_the_same(subject, name, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (folder := tmp_path / "my données [1]").mkdir()
    for other in (name, "17"):
        (folder / f"s{other}-epo.fif").touch()
    entry = (
        f'{{source: recordings, paradigm: ssvep, path: "~/my données [1]/s{{subject}}-epo.fif", '
        f"subjects: [{subject}]}}"
    )
    found = from_text(
        f"{study(entry)}\r\nssvep:\r\n  spr_db: 1e1\r\n", tmp_path, "utf-8-sig"
    ).dataset("mine", "d")
    assert [one.files[0].path for one in found.subjects.values()] == [
        str(folder / f"s{name}-epo.fif")
    ]
    assert found.settings.spr_db == 10


def test_layers_merge_deeply_and_null_removes_a_dataset():
    paper = plan(
        {"p300": {"epsilon": 2, "steps": 7}, "studies": {"paper": {"datasets": {"wang2016": None}}}}
    )
    assert "wang2016" not in paper.study("paper")
    settings = [paper.dataset("paper", name).settings for name in ("bci3_ii", "bnci2014_008")]
    assert [(s.epsilon, s.steps, s.attacks) for s in settings] == [
        (2, 7, ["paper"]),
        (0.8, 7, ["paper"]),
    ]


def test_a_bare_run_builds_the_users_studies_or_else_the_demo():
    own = {"studies": {"mine": {"datasets": {"d": {"source": "wang2016"}}}}}
    assert [plan(c).run for c in ({}, own, own | {"run": ["paper"]})] == [
        ["demo"],
        ["mine"],
        ["paper"],
    ]


def test_a_built_in_study_that_is_not_run_need_not_suit_the_users_settings():
    found = plan({"p300": {"delays_ms": []}, "run": ["paper"]})
    assert found.study("paper")
    with pytest.raises(InputError, match="`jitter` attack needs `delays_ms`"):
        found.study("benchmark")


def test_a_study_named_like_a_rule_is_refused():
    with pytest.raises(InputError, match="`train` is taken"):
        plan({"studies": {"train": {"datasets": {"d": {"source": "wang2016"}}}}}).targets(["train"])


def test_subjects_are_found_in_natural_order_with_all_their_sessions(tmp_path):
    for name in ("s10_1", "s10_2", "s8_1", "s8_2", "s8_10"):
        (tmp_path / f"{name}.edf").touch()
    found = dataset(
        source="recordings", paradigm="imagery", path=tmp_path / "s{subject}_{session}.edf"
    )
    assert [(n, [f.session for f in s.files]) for n, s in found.subjects.items()] == [
        ("8", ["1", "2", "10"]),
        ("10", ["1", "2"]),
    ]


def test_one_subject_runs_within_only():
    assert {one.protocol for one in folds.conditions(simulated("imagery"))} == {"within"}


def test_the_benchmark_has_all_ssvep_subjects_and_the_paper_its_eight():
    assert [len(plan().dataset(name, "wang2016").subjects) for name in ("benchmark", "paper")] == [
        35,
        8,
    ]


def test_null_inside_a_dataset_removes_a_default():
    override = {
        "recipe_settings": {
            "tuned": {"networks": {"eegnet": {"arguments": {"kernel_length": None}}}}
        }
    }
    networks = simulated("imagery", imagery=override).settings.recipe_settings["tuned"].networks
    assert "kernel_length" not in networks["eegnet"].arguments
    assert "drop_prob" in networks["eegnet"].arguments


def test_the_fingerprint_follows_a_users_package_through_relative_imports(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (package := tmp_path / "mylab").mkdir()
    (package / "__init__.py").write_text("from .victim import V")
    (package / "victim.py").write_text("from . import helper")
    hashes = set()
    for text in ("k = 1", "k = 2"):
        (package / "helper.py").write_text(text)
        hashes.add(fingerprint.__wrapped__("fit", "mylab:V"))
    assert len(hashes) == 2
