"""Fetching one file. It gets its name only once it is whole and known to be the right kind."""

import logging
import time
from pathlib import Path
from zipfile import ZipFile

import requests
from filelock import FileLock
from tqdm import tqdm
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from bcirobust import __version__
from bcirobust.errors import InputError, reading
from bcirobust.recordings.public.matfile import read_variables
from bcirobust.recordings.receipt import sha256_of

TIMEOUT_SECONDS = 60
FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 2, 600
HEADERS = {"User-Agent": f"bcirobust/{__version__}"}
"""Zenodo refuses the agent that `requests` sends by default."""


def fetch(path: str, url: str, sha256: str | None, variable: str | None, attempts: int) -> str:
    """Make sure that the file is there and sound, and return its checksum."""
    target = Path(path)
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):  # another study or project may want the same file
            if not target.exists():
                return _download(target, url, sha256, variable, attempts)
    try:
        return _verify(target, target.suffix, sha256, variable)
    except InputError as error:
        raise InputError(f"{error}. Delete it to have it fetched from {url}") from error


def _download(
    target: Path, url: str, sha256: str | None, variable: str | None, attempts: int
) -> str:
    partial = target.with_name(f"{target.name}.part")
    for attempt in range(attempts):
        try:
            _stream(url, partial)
            checksum = _verify(partial, target.suffix, sha256, variable)
        except (requests.RequestException, InputError) as error:
            cause = str(error).removeprefix(f"{partial}: ")
            logging.warning("attempt %d of %d: %s", attempt + 1, attempts, cause)
            wait = max(FIRST_WAIT_SECONDS * 2**attempt, _asked_wait(error))
            if _asked_wait(error) > LONGEST_WAIT_SECONDS:
                cause += f"; the host asks to wait {wait / 60:.0f} minutes"
                break
            if attempt + 1 < attempts:
                time.sleep(min(wait, LONGEST_WAIT_SECONDS))
        else:
            partial.replace(target)
            return checksum
        finally:
            partial.unlink(missing_ok=True)
    raise InputError(
        f"could not download {target.name} from {url}: {cause}. "
        f"Fetch it by hand and put it at {target.absolute()}"
    )


def _asked_wait(error: Exception) -> float:
    """The seconds of the reply's `Retry-After`, which may also be a date."""
    if not isinstance(error, requests.HTTPError) or error.response is None:
        return 0
    try:
        return Retry().parse_retry_after(error.response.headers.get("Retry-After", "0"))
    except InvalidHeader:
        return 0


def _stream(url: str, path: Path) -> None:
    with requests.get(url, headers=HEADERS, stream=True, timeout=TIMEOUT_SECONDS) as reply:
        reply.raise_for_status()
        size = int(reply.headers.get("Content-Length", 0)) or None
        with path.open("wb") as file, tqdm.wrapattr(file, "write", total=size) as counted:
            for chunk in reply.iter_content(2**20):
                counted.write(chunk)


def _verify(path: Path, suffix: str, sha256: str | None, variable: str | None) -> str:
    with path.open("rb") as file:
        if file.read(512).lstrip().startswith(b"<"):
            raise InputError(
                f"{path}: it is a web page, not data; the site may want a registration"
            )
    checksum = sha256_of(path)
    if sha256:
        if checksum != sha256.lower():
            raise InputError(f"{path}: its SHA-256 is {checksum}, not {sha256}")
    elif suffix == ".zip":
        with reading(str(path), "a zip archive"), ZipFile(path) as archive:
            if damaged := archive.testzip():
                raise InputError(f"{path}: its member {damaged} is damaged")
    else:
        read_variables(str(path), *filter(None, [variable]))
    return checksum
