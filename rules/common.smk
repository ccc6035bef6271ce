# Everything that a study makes lies under results/<study>/:
#
#   report.html, tables/, figures/    what users read
#   templates/<dataset>/<subject>/<victim>/<attack>.npz
#   models/<dataset>/<model>/<recipe>/<protocol>/<subject>/seed-<seed>.pt
#   work/<dataset>/<subject>/         what one job hands to the next
#   outdated/                         what the config no longer calls for
#   logs/<rule>/                      one log a job
#
# A rule's params are the settings that it uses and a hash of the code that it runs.

import sys
from contextlib import contextmanager
from functools import cache
from itertools import product
from pathlib import Path

# As a module, this workflow's `workflow.basedir` and `configfile:` are the importer's.
ROOT = Path(str(workflow.current_basedir)).resolve().parent
sys.path.insert(0, str(ROOT / "scripts"))
sys.path.append(str(Path.cwd()))

from bcirobust.workflow import ledger
from bcirobust.workflow import watching
from bcirobust import registry
from bcirobust.workflow import folds
from bcirobust.workflow.plan import Plan
from bcirobust.validation import check_choices
from bcirobust.errors import InputError
from bcirobust.workflow.fingerprint import fingerprint
from bcirobust.reporting.tables.names import SPELLER_TABLES, table_files, table_path

ENVIRONMENT = str(ROOT / "envs/environment.yaml")
STUDY = Path("results/{study}")
WORK = STUDY / "work/{dataset}/{subject}"
RECEIPT = STUDY / "work/{dataset}/downloads/{file}.json"
VICTIM = WORK / "{victim}"
TEMPLATES = STUDY / "templates/{dataset}/{subject}/{victim}/{attack}.npz"
VICTIM_KEYS = ("dataset", "subject", "victim")
AUDIT = STUDY / "work/{dataset}/audit.json"
POOL = STUDY / "work/{dataset}/{preparation}.npz"
FOLD = WORK / "{model}/{recipe}/{protocol}"
SEED = FOLD / "seed-{seed}"
CHECKPOINT = STUDY / "models/{dataset}/{model}/{recipe}/{protocol}/{subject}/seed-{seed}.pt"
FOLD_KEYS = ("dataset", "model", "recipe", "protocol", "subject", "seed")
TABLES = STUDY / "tables"
MERGED = [TABLES / f"{name}.{kind}" for name in SPELLER_TABLES for kind in ("parquet", "csv")]
COUNTS = [TABLES / f"trial_counts.{kind}" for kind in ("parquet", "csv")]
FIGURES = STUDY / "figures"
REPORT = STUDY / "report.html"
LOADED = VICTIM / "loaded.json"


@contextmanager
def one_line_errors():
    try:
        yield
    except InputError as error:
        sys.exit(f"Error: {error}")


with one_line_errors():
    plan = Plan(ROOT / "config.yaml", config, workflow.configfiles)
    plan.find_files(workflow.dag_settings.targets if workflow.dag_settings else [])


wildcard_constraints:
    study="[^/]+",
    dataset="[^/]+",
    subject="[^/]+",
    victim="[^/]+",
    attack="[^/]+",
    model="[^/]+",
    recipe="[^/]+",
    preparation="[^/]+",
    file="[^/]+",
    protocol="within|pooled|loso",
    seed=r"\d+",


def fill(pattern, keys=None, **more):
    return str(pattern).format(**{**(keys or {}), **more})


def dataset_of(wildcards):
    with one_line_errors():
        dataset = plan.dataset(wildcards.study, wildcards.dataset)
        if subject := wildcards.get("subject"):
            check_choices(
                f"{dataset.name}: subjects", [subject], [*dataset.subjects, folds.EVERYONE]
            )
        return dataset


def setting(key):
    return lambda wildcards: dataset_of(wildcards).settings[key]


def pick(wildcards, keys):
    return {key: dataset_of(wildcards).settings[key] for key in keys}


def code(script):
    return lambda wildcards: fingerprint(script)


@cache
def records_marker(study):
    return ledger.records_marker(Path(fill(STUDY, study=study)), look=workflow.is_main_process)


def log_of(rule, *wildcards):
    return Path(STUDY, "logs", rule, *(f"{{{name}}}" for name in wildcards)).with_suffix(".log")


include: "common/resources.smk"
include: "common/data.smk"
include: "common/spellers.smk"
include: "common/imagery.smk"
include: "common/tables.smk"
include: "common/report.smk"
include: "common/targets.smk"
