"""`bcirobust`: the packaged workflow in the current folder, and a look into a recording."""

import os
import sys
import sysconfig
from pathlib import Path

from bcirobust.errors import InputError

USAGE = """\
usage: bcirobust [TARGET ...] --cores N [--configfile FILE] [any other option of Snakemake's]
       bcirobust [TARGET ...] --profile slurm
       bcirobust inspect FILE [--encoding NAME]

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


def _run(arguments: list[str]) -> None:
    match arguments:
        case ["inspect", path]:
            print(_inspect(path, None))
        case ["inspect", path, "--encoding", encoding] | ["inspect", "--encoding", encoding, path]:
            print(_inspect(path, encoding))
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
