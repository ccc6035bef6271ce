"""When a report was written, and from which code."""

import subprocess
from datetime import UTC, datetime
from pathlib import Path

_WORKFLOW = Path(__file__).parents[4]


def stamp() -> dict[str, str]:
    return {"date": datetime.now(UTC).strftime("%Y-%m-%d at %H:%M UTC"), "commit": _commit()}


def _commit() -> str:
    """None for an installed copy, which may lie within some other project's repository."""
    if not (_WORKFLOW / ".git").exists():
        return ""
    command = ["git", "describe", "--always", "--exclude=*", "--dirty= with changes"]
    try:
        return subprocess.check_output(command, cwd=_WORKFLOW, text=True).strip()
    except OSError, subprocess.CalledProcessError:
        return ""
