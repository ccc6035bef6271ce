"""The running job. Importing this first sets up its log, and its entry in the ledger."""

import atexit
import gc
import logging
import os
import sys
import traceback
from pathlib import Path
from types import TracebackType
from typing import Any

job: Any = sys.modules["__main__"].snakemake
study = next(
    folder for folder in reversed(Path(job.log[0]).parents) if folder.parent.name == "results"
)

# This copy of the library goes before an installed one; the working folder holds users' victims.
sys.path[:0] = [str(Path(job.scriptdir))]
sys.path.append(str(Path.cwd()))

# Collecting among the libraries' many long-lived objects would take a quarter of a short job.
gc.set_threshold(200_000)
atexit.register(gc.freeze)

_name = " ".join([job.rule, *job.wildcards])
os.environ.update(TQDM_DESC=_name, TQDM_DELAY="20", TQDM_MININTERVAL="20")
os.environ["MPLCONFIGDIR"] = str(Path(".snakemake/matplotlib").absolute())  # not the user's home
logging.basicConfig(filename=job.log[0], filemode="w", format="%(message)s", encoding="utf-8")
logging.captureWarnings(True)


def _report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    from bcirobust.errors import InputError

    details = "".join(traceback.format_exception(kind, error, trace))
    message = f"Error: {error}" if isinstance(error, InputError) else details
    logging.error(message)
    print(message, file=sys.stderr)


def _record() -> None:
    from bcirobust.workflow import ledger

    if not hasattr(sys, "last_value"):  # which Python sets when an error ends the script
        ledger.record(study, Path(job.log[0]), job.input, job.output)


def device() -> str:
    """The setting `device`. A job that has reserved a GPU must not run without it."""
    is_reserved = bool(job.resources.get("gpu")) or "gpu" in str(job.resources.get("gres"))
    if is_reserved and job.params.device == "cpu":
        logging.warning("This job has reserved a GPU, but `device` is cpu.")
    return "cuda" if is_reserved and job.params.device == "auto" else job.params.device


sys.excepthook = _report
atexit.register(_record)
