"""The manual against the product."""

import re
import shutil

import pandas as pd
import pytest
import yaml
from scipy.io import savemat

from bcirobust import settings as schema
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.public.sources import PUBLIC
from bcirobust.registry import ATTACKS, BASELINES, NETWORKS, VICTIMS
from bcirobust.reporting.tables.names import (
    IMAGERY_TABLES,
    PAPER_TABLES,
    SPELLER_TABLES,
    TRIAL_COUNTS,
)
from planted import cued, read
from support import ROOT, plan, snakemake

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CONFIGURATION = (ROOT / "docs/configuration.md").read_text()
SECTIONS = {
    "Top level": {*schema.Settings.model_fields, "run", "studies"},
    "Downloads": set(schema.Downloads.model_fields),
    "Both spellers": set(schema.Speller.model_fields),
    "P300": schema.P300.model_fields.keys() - schema.Speller.model_fields,
    "SSVEP": schema.Ssvep.model_fields.keys() - schema.Speller.model_fields,
    "Motor imagery": set(schema.Imagery.model_fields),
    "Recipes": set(schema.Recipe.model_fields),
    "Datasets": set(DatasetEntry.model_fields),
}


def configs(page):
    return re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("section", SECTIONS)
def test_the_documented_keys_are_the_schemas(section):
    table = (
        CONFIGURATION.partition(f"## {section}\n")[2].partition("\n## ")[0].partition("| Key |")[2]
    )
    cells = re.findall(r"^\| (.*?) \|", table, re.MULTILINE)
    assert set(re.findall(r"`(\w+)`", " ".join(cells))) == SECTIONS[section]


def test_every_setting_is_used_outside_the_schema():
    files = [*ROOT.glob("scripts/**/*.py"), *ROOT.glob("rules/**/*.smk")]
    code = "".join(path.read_text() for path in files if path.name != "schema.py")
    settings = [key for name, keys in SECTIONS.items() if name != "Datasets" for key in keys]
    assert [key for key in settings if f'"{key}"' not in code] == []


def keys_read(code):
    """Those taken from an entry or its options. A list of the keys that are allowed is no use."""
    return {"".join(m) for m in re.findall(r'\bentry\.(\w+)|options(?:\[|\.get\()"(\w+)"', code)}


def test_every_dataset_key_is_read():
    code = "".join(
        path.read_text() for path in ROOT.glob("scripts/**/*.py") if path.name != "entry.py"
    )
    assert SECTIONS["Datasets"] - keys_read(code) == set()
    assert keys_read('ALLOWED = {"rate"}; entry.task; options["path"]') == {"task", "path"}


def test_every_name_and_table_is_documented():
    names = [*PUBLIC, *NETWORKS, *BASELINES, *plan().layer["imagery"]["recipe_settings"]]
    names += [name for table in (VICTIMS, ATTACKS) for own in table.values() for name in own]
    assert [name for name in names if f"`{name}`" not in CONFIGURATION] == []
    outputs = (ROOT / "docs/outputs.md").read_text()
    assert [
        n
        for n in (*SPELLER_TABLES, *IMAGERY_TABLES, TRIAL_COUNTS, *PAPER_TABLES.values())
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
