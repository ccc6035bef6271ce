# Loads the plan, and gives the rules short names for it. What it decides is in the package
# `bcirobust.workflow`, where `paths.py` explains the result folders.

import sys
from functools import cache
from pathlib import Path

from snakemake import __version__ as snakemake_version

# As a module, this workflow's `workflow.basedir` and `configfile:` are the importer's.
ROOT = Path(str(workflow.current_basedir)).resolve().parent
sys.path.insert(0, str(ROOT / "scripts"))

from bcirobust import registry
from bcirobust.errors import InputError
from bcirobust.reporting.tables.names import table_files
from bcirobust.workflow import console, failures, folds, ledger, preloading, resources, watching
from bcirobust.workflow.fingerprint import fingerprint
from bcirobust.workflow.imagery_jobs import ImageryJob
from bcirobust.workflow.jobs import Job
from bcirobust.workflow.outputs import Outputs
from bcirobust.workflow.paths import *
from bcirobust.workflow.plan import Plan
from bcirobust.workflow.speller_jobs import SpellerJob

# The library is loaded, and a user's module must not be taken for a script of the same name.
sys.path.remove(str(ROOT / "scripts"))
sys.path.append(str(Path.cwd()))

ENVIRONMENT = str(ROOT / "envs/environment.yaml")


def or_exit(function, *arguments):
    """A fault in the config or the files is one line, and no traceback."""
    try:
        return function(*arguments)
    except InputError as error:
        sys.exit(f"Error: {error}")


plan = or_exit(Plan, ROOT / "config.yaml", config, workflow.configfiles)
or_exit(plan.find_files, workflow.dag_settings.targets if workflow.dag_settings else [])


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
    protocol="within|pooled|loso|trained",
    seed=r"\d+",


def data(wildcards):
    return or_exit(Job, plan, wildcards)


def speller(wildcards):
    return or_exit(SpellerJob, plan, wildcards)


def imagery(wildcards):
    return or_exit(ImageryJob, plan, wildcards)


def outputs(wildcards):
    return Outputs(plan, wildcards.study)


def files_of(study, part=None):
    return or_exit(Outputs(plan, study).target, part)


for_speller, for_imagery = resources.Requests(speller), resources.Requests(imagery)


@cache
def records_marker(study):
    return ledger.records_marker(Path(fill(STUDY, study=study)), look=workflow.is_main_process)


def preload_libraries():
    is_here = workflow.local_exec and not workflow.deployment_settings.deployment_method
    if is_here and plan.layer.get("preload", True) and not workflow.touch:
        preloading.start(job.rule.name for job in workflow.dag.needrun_jobs() if job.is_script)


def lift_the_idle_rate_limit():
    """Under a limit, each finished job leaves a timer that has Snakemake choose among all waiting
    jobs every second. No local run starts the default 100 jobs a second."""
    limit = workflow.scheduler.job_rate_limiter
    if workflow.local_exec and limit and limit.max_jobs >= 100 * limit.timespan:
        workflow.scheduler.job_rate_limiter = None


def tidy_the_console():
    asked = workflow.output_settings
    if not (asked.verbose or asked.printshellcmds or asked.quiet):
        jobs = {workflow.dag.jobid(job): job.rule.name for job in workflow.dag.needrun_jobs()}
        for handler in logger.handlers:
            if handler.name == "DefaultStreamHandler":
                handler.addFilter(console.Progress(jobs))


def sum_up():
    for study in workflow.dag_settings.targets or plan.run:
        if study in plan.studies:
            summary = Path(fill(SUMMARY, study=study)).read_text(encoding="utf-8")
            print(f"\n{summary}", file=sys.stderr)
            print(f"The report is at {Path(fill(REPORT, study=study)).absolute()}", file=sys.stderr)
        if study == "demo":
            print(
                "Its EEG is simulated. To repeat both papers: snakemake paper --cores 8",
                file=sys.stderr,
            )


def fail_if_a_decoder_did():
    causes = [
        f"Error: {cause}"
        for study, decoders in plan.users_decoders().items()
        for cause in failures.settle(Path(fill(STUDY, study=study)), decoders)
    ]
    if causes:
        sys.exit("\n".join(causes))
