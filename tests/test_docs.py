"""The manual against the product."""

import ast
import inspect
import json
import re
import shutil
from itertools import pairwise

import pandas as pd
import pytest
import yaml
from scipy.io import savemat

import bcirobust
from bcirobust import settings
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.public.sources import PUBLIC
from bcirobust.registry import ATTACKS, VICTIMS
from bcirobust.registry import MODELS as IMAGERY_MODELS
from bcirobust.reporting.tables.names import (
    FAULT_TABLES,
    IMAGERY_TABLES,
    PAPER_TABLES,
    SPELLER_TABLES,
    TRIAL_COUNTS,
)
from planted import cued, read, spelled
from support import ROOT, plan, saved, snakemake

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CONFIGURATION = (ROOT / "docs/configuration.md").read_text()
MODELS = {
    "Top level": settings.Settings,
    "Decoders": settings.DecoderEntry,
    "Downloads": settings.Downloads,
    "All paradigms": settings.Faults,
    "Both spellers": settings.BothSpellers,
    "P300": settings.P300Settings,
    "SSVEP": settings.SsvepSettings,
    "Motor imagery": settings.ImagerySettings,
    "Recipes": settings.Recipe,
}


def configs(page):
    return re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)


def section(title):
    return CONFIGURATION.partition(f"## {title}\n")[2].partition("\n## ")[0]


def documented_keys(title):
    cells = re.findall(r"^\| (.*?) \|", section(title).partition("| Key |")[2], re.MULTILINE)
    return set(re.findall(r"`(\w+)`", " ".join(cells)))


def rows(model):
    """Those that the manual should have, from each field's default and docstring."""
    for field, meaning in pairwise(ast.parse(inspect.getsource(model)).body[0].body):
        if isinstance(field, ast.AnnAssign) and isinstance(meaning, ast.Expr):
            default = model.model_fields[field.target.id].default
            is_shown = isinstance(default, int | float | str | list | tuple)
            shown = f"`{json.dumps(default)}`".replace('"', "") if is_shown else ""
            sentence = " ".join(meaning.value.value.split()).removesuffix(".")
            yield f"| `{field.target.id}` | {shown} | {sentence} |"


@pytest.mark.parametrize("title", MODELS)
def test_the_manual_has_each_setting_with_its_default_and_meaning(title):
    model = MODELS[title]
    assert "\n".join(rows(model)) in section(title)
    assert documented_keys(title) - {"run", "studies"} == model.__annotations__.keys()


def test_the_manual_has_each_dataset_key():
    assert documented_keys("Datasets") == DatasetEntry.model_fields.keys()


def test_every_setting_is_used_beyond_its_declaration():
    files = [*ROOT.glob("scripts/**/*.py"), *ROOT.glob("rules/*.smk")]
    code = "".join(p.read_text() for p in files if p.name not in ("settings.py", "recipes.py"))
    keys = {key for model in MODELS.values() for key in model.model_fields}
    assert [key for key in keys if not re.search(rf'\.{key}\b|"{key}"', code)] == []


def keys_read(code):
    """Those taken from an entry or its options. A list of the keys that are allowed is no use."""
    return {"".join(m) for m in re.findall(r'\bentry\.(\w+)|options(?:\[|\.get\()"(\w+)"', code)}


def test_every_dataset_key_is_read():
    code = "".join(
        path.read_text() for path in ROOT.glob("scripts/**/*.py") if path.name != "entry.py"
    )
    assert DatasetEntry.model_fields.keys() - keys_read(code) == set()
    assert keys_read('ALLOWED = {"rate"}; entry.task; options["path"]') == {"task", "path"}


def test_every_name_and_table_is_documented():
    names = [*PUBLIC, *IMAGERY_MODELS, *plan().layer["imagery"]["recipe_settings"]]
    names += [name for table in (VICTIMS, ATTACKS) for own in table.values() for name in own]
    assert [name for name in names if f"`{name}`" not in CONFIGURATION] == []
    outputs = (ROOT / "docs/outputs.md").read_text()
    assert [
        n
        for n in (
            *SPELLER_TABLES,
            *IMAGERY_TABLES,
            *FAULT_TABLES,
            TRIAL_COUNTS,
            *PAPER_TABLES.values(),
        )
        if f"`{n}`" not in outputs
    ] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_example_configs_are_valid_and_links_lead_somewhere(page, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "docs/examples")
    for text in configs(page):
        if "default-resources" not in text:  # that one is a Snakemake profile
            assert plan(yaml.safe_load(text)).run
    for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / link).exists(), link


def test_the_published_studies_are_valid():
    assert "spellers" in plan(yaml.safe_load((ROOT / "benchmarks/results.yaml").read_text())).run


def test_a_users_own_victim_runs_as_the_manual_shows(tmp_path):
    shutil.copy(ROOT / "docs/examples/my_victim.py", tmp_path)
    (tmp_path / "mine.yaml").write_text(configs(ROOT / "docs/extending.md")[0])
    snakemake(tmp_path, table := "results/mine/tables/ssvep/speller_summary.parquet")
    assert not pd.read_parquet(tmp_path / table).set_index("perturbation").at_chance["none"]
    curves = pd.read_parquet(tmp_path / "results/mine/tables/ssvep/speller_curves.parquet")
    assert curves.query("perturbation == 'margin'").attacker_score.max() > 0.9


def test_the_tutorial_goes_from_mne_objects_to_the_frames(tmp_path, monkeypatch):
    for number, text in ((1, "BADGEFICHEAD"), (2, "CHIEFBADGE")):
        saved(spelled(text, seed=number)[0].raw(), tmp_path / f"run{number}_raw.fif")
    monkeypatch.chdir(tmp_path)
    made = {}
    exec(
        re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)[0],
        made,
    )
    assert made["clean"].user_score.tolist() == [1]
    assert made["curves"].takeover.iloc[0] > 0.9 > 0.1 > made["curves"].takeover.iloc[-1]
    assert made["faulty"].flash_auc.min() < made["clean"].flash_auc[0]
    assert "".join(made["typed"].predicted) == "CHIEFBADGE"


def test_the_readmes_ten_lines_rate_a_decoder(tmp_path, monkeypatch, capsys):
    saved(cued(n=40).raw(), tmp_path / "session_raw.fif")
    monkeypatch.chdir(tmp_path)
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    with pd.option_context("display.max_columns", None):
        exec(code, {})
    printed = capsys.readouterr().out
    assert [name for name in ("accuracy", "loose", "spr_at_50_db") if name not in printed] == []


def test_the_api_page_has_every_function():
    page = (ROOT / "docs/api.md").read_text()
    assert [name for name in bcirobust.__all__ if f"`br.{name}" not in page] == []


def test_the_manuals_conversion_of_a_mat_file_gives_its_trials(tmp_path, monkeypatch):
    planted = cued(channels=("C3", "Cz", "C4"), spacing=12)
    savemat(
        tmp_path / "s1.mat",
        {"eeg": planted.microvolts.T, "cue_samples": planted.onsets, "labels": planted.codes},
    )
    monkeypatch.chdir(tmp_path)
    exec(re.findall(r"```python\n(.*?)```", (ROOT / "docs/your-data.md").read_text(), re.DOTALL)[0])
    trials, _ = read(tmp_path / "s1_raw.fif", imagery={"window": [0, 2]})
    assert (trials.labels + 1).tolist() == planted.codes.tolist()


def test_the_conda_environment_pins_what_pip_does():
    pins = (ROOT / "envs/requirements.txt").read_text().split()
    conda = yaml.safe_load((ROOT / "envs/environment.yaml").read_text())["dependencies"][-1]["pip"]
    assert conda == [pin for pin in pins if not pin.startswith("snakemake")]
