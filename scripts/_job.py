"""The running job. Importing this first sends every message, and any failure, to the job's log."""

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


sys.excepthook = _report
