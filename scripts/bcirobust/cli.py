"""`bcirobust`: the workflow in the current folder, a look into a recording, and predictions."""

import argparse
import os
import sys
import sysconfig
import warnings
from contextlib import redirect_stdout, suppress
from pathlib import Path

from bcirobust.errors import InputError, reading

USAGE = """\
usage: bcirobust [TARGET ...] --cores N [--configfile FILE] [any other option of Snakemake's]
       bcirobust [TARGET ...] --profile slurm
       bcirobust inspect FILE [--encoding NAME]
       bcirobust predict CHECKPOINT FILE [FILE ...] [--set KEY=VALUE ...]

With no target it builds your config's studies, or else a demo on simulated EEG.
`snakemake --help` lists the other options."""


def workflow_folder() -> Path:
    """The wheel's copy of the workflow, or the checkout that this file is in."""
    here = Path(__file__).resolve().parent
    return here / "bundle" if (here / "bundle").is_dir() else here.parents[1]


def snakemake_arguments(arguments: list[str]) -> list[str]:
    """A profile that does not exist here, but in the workflow, is taken from there."""
    root = workflow_folder()
    words = [w for a in arguments for w in (a.split("=", 1) if a.startswith("--profile=") else [a])]
    for index, word in enumerate(words[1:], start=1):
        packaged = root / "profiles" / word.removeprefix("profiles/")
        if words[index - 1] == "--profile" and not Path(word).exists() and packaged.is_dir():
            words[index] = str(packaged)
    return ["--snakefile", str(root / "Snakefile"), *words]


def config_files(arguments: list[str]) -> list[str]:
    """The words after `--configfile`, up to the next option."""
    files, is_listing = [], False
    for word in (part for argument in arguments for part in argument.split("=", 1)):
        if word.startswith("-"):
            is_listing = word in ("--configfile", "--configfiles")
        elif is_listing:
            files.append(word)
    return files


def main() -> None:
    try:
        _run(sys.argv[1:])
    except InputError as error:
        sys.exit(f"Error: {error}")


def _inspect(path: str, encoding: str | None) -> str:
    from bcirobust.inspection.description import describe

    return describe(path, encoding)


def _predict(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "bcirobust predict", description="Prints a decoder's predictions as CSV."
    )
    parser.add_argument("checkpoint")
    parser.add_argument("files", nargs="+", help="one person's recordings, in their order")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a key of a dataset's entry, in YAML, as in --set 'events={T1: left, T2: right}'",
    )
    options = parser.parse_args(arguments)
    import yaml

    from bcirobust.api.decoders import load
    from bcirobust.reporting.tables.files import as_text

    with reading("--set", "KEY=VALUE"):
        keys = {
            key: yaml.safe_load(value)
            for key, value in (pair.split("=", 1) for pair in options.set)
        }
    sys.path.append(str(Path.cwd()))  # where a user's decoder has its code
    warnings.formatwarning = lambda message, *_, **__: f"{message}\n"
    with redirect_stdout(sys.stderr):  # whatever that code prints
        frame = load(options.checkpoint).predict(options.files, **keys)
    with suppress(BrokenPipeError):  # as when `head` has seen enough
        as_text(frame).to_csv(sys.stdout, index=False)


def _run(arguments: list[str]) -> None:
    match arguments:
        case ["inspect", path]:
            print(_inspect(path, None))
        case ["inspect", path, "--encoding", encoding] | ["inspect", "--encoding", encoding, path]:
            print(_inspect(path, encoding))
        case ["predict", *rest]:
            _predict(rest)
        case ["-h" | "--help"]:
            print(USAGE)
        case [] | ["inspect", *_]:
            sys.exit(USAGE)
        case _:
            from bcirobust.validation import load_yaml

            for path in config_files(arguments):  # Snakemake would answer with a traceback
                load_yaml(path)
            # Jobs must find this environment's Python even where it was never activated.
            os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
            os.execv(
                sys.executable, [sys.executable, "-m", "snakemake", *snakemake_arguments(arguments)]
            )
