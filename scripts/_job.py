"""The running job. Importing this first sets up its log, its entry in the ledger, and
what becomes of a mistake in a user's decoder."""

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

# This copy of the library goes before an installed one. Once it is loaded, the working folder with
# users' decoders goes before our scripts, since a lab may have a train.py too.
_scripts = str(Path(job.scriptdir))
sys.path.insert(0, _scripts)
from bcirobust import progress  # noqa: E402
from bcirobust.workflow import failures, ledger, preloading  # noqa: E402

if (_address := os.environ.pop(preloading.ADDRESS, None)) and job.threads == 1:
    preloading.hand_over(_address)

sys.path[:] = [*(folder for folder in sys.path if Path(folder) != Path(_scripts)), str(Path.cwd())]

# Collecting among the libraries' many long-lived objects would take a quarter of a short job.
gc.set_threshold(200_000)
atexit.register(gc.freeze)

os.environ.update(preloading.job_environment())
_log = Path(job.log[0]).open("w", buffering=1, encoding="utf-8")  # noqa: SIM115
logging.basicConfig(stream=_log, format="%(message)s", force=True)
logging.captureWarnings(True)

progress.look.set({"file": _log, "delay": 20, "mininterval": 20})
_culprit = job.params.get("culprit")


def _report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    from bcirobust.errors import DecoderError, InputError, described

    details = "".join(traceback.format_exception(kind, error, trace))
    if _culprit and isinstance(error, Exception) and not isinstance(error, MemoryError):
        blamed = (
            error if isinstance(error, DecoderError) else DecoderError(_culprit, described(error))
        )
        logging.error(f"Error: {blamed}\n\n{details}")
        _give_up(str(blamed))
    message = f"Error: {error}" if isinstance(error, InputError) else details
    logging.error(message)
    print(message, file=sys.stderr)


def _give_up(cause: str = "") -> None:
    """Ends the job of a user's decoder as `failures` describes. The run's end prints the cause."""
    failures.leave_empty(job.output)
    failure = {"dataset": job.wildcards.dataset, "decoder": _culprit, "cause": cause}
    ledger.record(study, Path(job.log[0]), job.input, job.output, failure=failure)
    os._exit(0)


def _record() -> None:
    if not hasattr(sys, "last_value"):  # which Python sets when an error ends the script
        ledger.record(study, Path(job.log[0]), job.input, job.output)


def settings() -> Any:
    """A speller job's, typed."""
    from bcirobust.settings import SPELLER_SETTINGS

    return SPELLER_SETTINGS[job.params.settings["paradigm"]].only(job.params.settings["values"])


def device() -> str:
    """The setting `device`. A job that has reserved a GPU must not run without it."""
    is_reserved = bool(job.resources.get("gpu")) or "gpu" in str(job.resources.get("gres"))
    if is_reserved and job.params.device == "cpu":
        logging.warning("This job has reserved a GPU, but `device` is cpu.")
    return "cuda" if is_reserved and job.params.device == "auto" else job.params.device


sys.excepthook = _report
atexit.register(_record)
if _culprit and any(map(failures.is_missing, set(job.input) - set(job.input.get("foreign", ())))):
    _give_up()
