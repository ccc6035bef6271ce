"""Local jobs as forks of one process that has loaded the libraries.

Loading torch, SciPy and braindecode takes longer than most jobs do. Snakemake still starts each
script; `_job` then has a fork run it, and waits. Jobs on a cluster, in an environment of their own
or with several threads run as they are.
"""

import atexit
import gc
import json
import os
import runpy
import shutil
import signal
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterable
from importlib import import_module
from multiprocessing import connection, get_context
from pathlib import Path

ADDRESS = "BCIROBUST_PRELOADED"
FEWEST_JOBS = 4
GPU_DRIVER = Path("/dev/nvidiactl")
_ALWAYS = (
    *("torch", "pandas", "pyarrow.parquet", "scipy.signal", "scipy.stats", "mne.io"),
    *("sklearn.linear_model", "pyriemann", "matplotlib.figure", "matplotlib.backends.backend_pdf"),
    *("snakemake.script", "tqdm", "bcirobust.speller.decoder", "bcirobust.imagery.decoder"),
)
_FOR_NETWORKS = ("braindecode.models", "torch._dynamo")
_NETWORK_RULES = {"train", "controls", "calibrate", "explain"}
_THREADS = ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "GOTO")


def start(rules: Iterable[str]) -> None:
    """For a run with a job of each of these rules. It ends with this process."""
    if len(rules := list(rules)) < FEWEST_JOBS:
        return
    folder = tempfile.mkdtemp()  # which only this user can enter
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(address := f"{folder}/jobs")
        except OSError:  # the path is too long for a socket
            Path(folder).rmdir()
            return
        listener.listen()
        server = subprocess.Popen(
            [sys.executable, "-P", __file__, str(listener.fileno()), *modules_for(rules)],
            pass_fds=[listener.fileno()],
            env=os.environ | {f"{name}_NUM_THREADS": "1" for name in _THREADS} | job_environment(),
        )
    os.environ[ADDRESS] = address
    for step in (lambda: shutil.rmtree(folder, ignore_errors=True), server.wait, server.terminate):
        atexit.register(step)


def modules_for(rules: Iterable[str]) -> tuple[str, ...]:
    """Once an import has touched a GPU no fork can, so beside one the networks load their own."""
    is_for_networks = _NETWORK_RULES.intersection(rules) and not GPU_DRIVER.exists()
    return _ALWAYS + _FOR_NETWORKS if is_for_networks else _ALWAYS


def job_environment() -> dict[str, str]:
    return {"MPLCONFIGDIR": str(Path(".snakemake/matplotlib").absolute())}  # not the user's home


def hand_over(address: str) -> None:
    """Has a fork run this script, and ends as that does. Returns only if the process is gone."""
    with socket.socket(socket.AF_UNIX) as line:
        if line.connect_ex(address):
            return
        line.sendall(json.dumps([sys.argv[0], sys.path, dict(os.environ)]).encode() + b"\n")
        status = int(line.recv(16) or 1)
    if status < 0:
        print(f"The job was ended by signal {-status}.", file=sys.stderr, flush=True)
    os._exit(128 - status if status < 0 else status)


class _Job(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        """A job whose script is killed dies with it."""
        job = get_context("fork").Process(target=_run, args=json.loads(self.rfile.readline()))
        job.start()
        if job.sentinel not in connection.wait([job.sentinel, self.request]):
            job.kill()
            return
        job.join()
        self.wfile.write(str(job.exitcode).encode())


def _run(script: str, path: list[str], environment: dict[str, str]) -> None:
    """With the steps of a normal exit, which a fork skips. They end a decoder's own workers."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.environ.update(environment)
    sys.path[:] = path
    try:
        runpy.run_path(script, run_name="__main__")
    except Exception as error:
        sys.last_value = error
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(1)
    finally:
        threading._shutdown()  # type: ignore[attr-defined]
        atexit._run_exitfuncs()


class _Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    max_children = sys.maxsize  # Snakemake decides how many run
    parent = os.getppid()

    def service_actions(self) -> None:
        super().service_actions()
        if os.getppid() != self.parent:
            sys.exit()


def _serve(descriptor: str, *modules: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Snakemake ends it
    gc.disable()
    sys.path.insert(0, str(Path(__file__).parents[2]))
    with warnings.catch_warnings(action="ignore"):
        for name in modules:
            import_module(name)
    gc.freeze()
    gc.enable()
    server = _Server("", _Job, bind_and_activate=False)
    server.socket = socket.socket(fileno=int(descriptor))
    server.serve_forever(poll_interval=0.05)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
