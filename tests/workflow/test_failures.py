"""Bad input, crashes and kills, as the console shows them."""

import os
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

from support import ROOT, jobs, run, snakemake, snakemake_command, write_config


@pytest.mark.parametrize(
    ("config", "line"),
    [
        (
            {"p300": {"epsilom": 1}},
            "Error: config: p300.epsilom: unknown key; did you mean 'epsilon'?",
        ),
        (
            {
                "studies": {
                    "mine": {
                        "datasets": {
                            "d": {
                                "source": "recordings",
                                "paradigm": "ssvep",
                                "path": "s{subject}.fif",
                            }
                        }
                    }
                }
            },
            "Error: s{subject}.fif: no such file",
        ),
    ],
)
def test_a_wrong_config_is_one_line_before_any_job(config, line, tmp_path):
    write_config(tmp_path, config)
    output = snakemake(tmp_path, check=False)
    assert line in output.splitlines()
    assert "Traceback" not in output
    assert not (tmp_path / "results").exists()


def test_a_config_that_is_not_utf8_is_one_line(tmp_path):
    (tmp_path / "mine.yaml").write_bytes("# Größe\nseed: 1".encode("cp1252"))
    command = [
        sys.executable,
        "-c",
        "from bcirobust.cli import main; main()",
        "--configfile",
        "mine.yaml",
    ]
    output = run(command, tmp_path, check=False, PYTHONPATH=str(ROOT / "scripts"))
    assert output == "Error: mine.yaml: is not UTF-8 text; save it with that encoding\n"


def test_a_wrong_file_is_named_on_the_console_and_in_the_log(tmp_path):
    (tmp_path / "S3.mat").write_text("not a MATLAB file" * 20)
    write_config(
        tmp_path, {"studies": {"mine": {"datasets": {"d": {"source": "wang2016", "path": "."}}}}}
    )
    output, log = (
        snakemake(tmp_path, check=False),
        (tmp_path / "results/mine/logs/prepare_speller/d/3.log").read_text(),
    )
    assert log.startswith("Error: S3.mat: cannot be read as a MATLAB file with data")
    assert log in output
    assert "Traceback" not in output


def test_a_jobs_traceback_reaches_its_log_and_a_job_keeps_to_its_threads(tmp_path):
    (tmp_path / "probe.py").write_text(
        "import threadpoolctl, torch\n"
        "from bcirobust.speller.victim import Victim\n"
        "class Probe(Victim):\n"
        "    @classmethod\n"
        "    def fit(cls, trials):\n"
        "        pools = {pool['num_threads'] for pool in threadpoolctl.threadpool_info()}\n"
        "        raise RuntimeError(f'threads: {pools | {torch.get_num_threads()}}')\n"
    )
    entry = {
        "source": "simulated",
        "paradigm": "ssvep",
        "subjects": [1],
        "n_trials": 24,
        "ssvep": {"victims": ["probe:Probe"], "budgets_db": [], "delays_ms": []},
    }
    write_config(tmp_path, {"studies": {"mine": {"datasets": {"d": entry}}}})
    with pytest.MonkeyPatch.context() as patch:
        for name in ("OMP", "OPENBLAS", "MKL"):
            patch.delenv(f"{name}_NUM_THREADS")
        output = snakemake(tmp_path, check=False)
    assert (
        "decoder probe:Probe: `fit` failed with RuntimeError: threads: {1} (probe.py, line 7)"
        in output
    )
    assert "Traceback" in (tmp_path / "results/mine/logs/fit/d/1/probe:Probe.log").read_text()
    assert (
        "probe:Probe is missing from every" in (tmp_path / "results/mine/report.html").read_text()
    )


def test_after_a_kill_only_unfinished_folds_repeat_and_the_tables_are_those_of_any_other_run(
    tmp_path,
):
    entry = {
        "source": "simulated",
        "paradigm": "imagery",
        "subjects": [1],
        "n_channels": 3,
        "n_trials": 32,
    }
    imagery = {
        "models": ["eegnet"],
        "shortcuts": False,
        "budgets_db": [],
        "seeds": [0, 1],
        "faults": [],
        "explain": [],
        "recipe_settings": {"tuned": {"epochs_within": 1, "min_steps": 40}},
    }
    target, killed, calm = (
        "results/mine/tables/imagery_predictions.parquet",
        tmp_path / "killed",
        tmp_path / "calm",
    )
    for folder in (killed, calm):
        folder.mkdir()
        write_config(folder, {"studies": {"mine": {"datasets": {"d": entry}, "imagery": imagery}}})

    command = snakemake_command(target, "--cores", "1", "--configfile", "mine.yaml")
    with subprocess.Popen(
        command, cwd=killed, start_new_session=True, stderr=subprocess.DEVNULL
    ) as process:
        while len(list(killed.glob("results/mine/logs/train/**/*.log"))) < 2:
            assert process.poll() is None
            time.sleep(0.1)
        os.killpg(process.pid, signal.SIGKILL)

    assert "--unlock" in snakemake(killed, target, check=False)
    snakemake(killed, "--unlock")
    assert jobs(snakemake(killed, target)) == {"train": 1, "predict": 1, "imagery_tables": 1}
    snakemake(calm, target)
    pd.testing.assert_frame_equal(
        pd.read_parquet(killed / target), pd.read_parquet(calm / target), check_exact=True
    )
