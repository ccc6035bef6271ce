"""Where everything lies. What a study makes is under results/<study>/:

report.html, summary.txt          what users read first
tables/, figures/                 what users read
templates/, models/               what they keep
work/                             what one job hands to the next
outdated/                         what the config no longer calls for
logs/<rule>/                      one log a job
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bcirobust.reporting.tables.names import FAULT_TABLES, SPELLER_TABLES

STUDY = Path("results/{study}")
DATASET = STUDY / "work/{dataset}"
RECEIPT = DATASET / "downloads/{file}.json"
AUDIT = DATASET / "audit.json"
WORK = DATASET / "{subject}"

TRAIN, TEST = WORK / "train.npz", WORK / "test.npz"
VICTIM = WORK / "{victim}"
VICTIM_KEYS = ("dataset", "subject", "victim")
SPELLER_DECODER = STUDY / "models/{dataset}/{victim}/{subject}.pt"
TEMPLATES = STUDY / "templates/{dataset}/{subject}/{victim}/{attack}.npz"
EXAMPLES = VICTIM / "examples/{attack}.npz"

IMAGERY_TRIALS = WORK / "imagery/trials.npz"
POOL = DATASET / "{preparation}.npz"
CONDITION_KEYS = ("dataset", "model", "recipe", "protocol")
PREDICTIONS = DATASET / "predictions/{model}/{recipe}/{protocol}.parquet"
ADAPTED = DATASET / "adapted/{model}/{recipe}/{protocol}.parquet"
CONTROLS = DATASET / "controls.parquet"
REGIONS = DATASET / "predictions/{model}/regions.parquet"
FOLD = WORK / "{model}/{recipe}/{protocol}"
FOLD_KEYS = (*CONDITION_KEYS, "subject", "seed")
SEED = FOLD / "seed-{seed}"
MODEL = WORK / "imagery/{model}"
CHECKPOINT = STUDY / "models/{dataset}/{model}/{recipe}/{protocol}/{subject}/seed-{seed}.pt"

TABLES = STUDY / "tables"
MERGED = [TABLES / f"{name}.{kind}" for name in SPELLER_TABLES for kind in ("parquet", "csv")]
MERGED_FAULTS = [TABLES / f"{name}.{kind}" for name in FAULT_TABLES for kind in ("parquet", "csv")]
COUNTS = [TABLES / f"trial_counts.{kind}" for kind in ("parquet", "csv")]
SCORECARD = [TABLES / f"scorecard.{kind}" for kind in ("parquet", "csv")]
SUMMARY = STUDY / "summary.txt"
FIGURES = STUDY / "figures"
REPORT = STUDY / "report.html"


def fill(pattern: Path, keys: Mapping[str, Any] | None = None, **more: Any) -> str:
    return str(pattern).format(**{**(keys or {}), **more})


def log_of(rule: str, *wildcards: str) -> Path:
    return Path(STUDY, "logs", rule, *(f"{{{name}}}" for name in wildcards)).with_suffix(".log")
