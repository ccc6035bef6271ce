import hashlib
import io
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler

import numpy as np
import pytest
from scipy.io import savemat

from bcirobust.errors import InputError
from bcirobust.recordings.public.download import fetch
from bcirobust.workflow.watching import generation
from miniatures import serving
from support import dataset

savemat(_file := io.BytesIO(), {"data": np.arange(5000.0)})
CONTENT = _file.getvalue()
SHA256 = hashlib.sha256(CONTENT).hexdigest()
# Status, announced length and body; None drops the connection.
REPLIES = {
    "whole": (200, len(CONTENT), CONTENT),
    "truncated": (200, len(CONTENT), CONTENT[:9000]),
    "truncated unannounced": (200, None, CONTENT[:9000]),
    "web page": (200, None, b"\n<!DOCTYPE html><html>Please register</html>"),
    "not found": (404, 0, b""),
    "dropped": None,
}


def replying(*names):
    queue = list(names)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if reply := REPLIES[queue.pop(0)]:
                status, length, body = reply
                self.send_response(status)
                if length is not None:
                    self.send_header("Content-Length", length)
                self.end_headers()
                self.wfile.write(body)

    return serving(Handler)


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    monkeypatch.setattr("time.sleep", (seconds := []).append)
    return seconds


def refusing(*retry_after):
    """A host that is busy so many times, and never serves the agent of `requests`."""
    queue = list(retry_after)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            is_named = self.headers["User-Agent"].startswith("bcirobust/")
            self.send_response(403 if not is_named else 429 if queue else 200)
            if queue and (wait := queue.pop(0)):
                self.send_header("Retry-After", wait)
            self.end_headers()
            self.wfile.write(CONTENT)

    return serving(Handler)


@pytest.mark.parametrize(
    ("replies", "expected"),
    [((), []), ((None, None, "soon"), [2, 4, 8]), (("30", "1"), [30, 4])],
    ids=["our name", "backing off", "as asked"],
)
def test_a_busy_host_is_given_time(replies, expected, waits, tmp_path):
    with refusing(*replies) as url:
        assert fetch(str(tmp_path / "S1.mat"), url, SHA256, "data", attempts=4) == SHA256
    assert waits == expected


def test_retry_after_may_be_a_date_and_too_long_a_wait_is_reported(waits, tmp_path):
    with (
        refusing(formatdate(time.time() + 90, usegmt=True), "3600") as url,
        pytest.raises(InputError, match="asks to wait 60 minutes"),
    ):
        fetch(str(tmp_path / "S1.mat"), url, SHA256, "data", attempts=4)
    assert waits == [pytest.approx(90, abs=30)]


@pytest.mark.parametrize("sha256", [SHA256, None], ids=["pinned", "opened"])
@pytest.mark.parametrize("fault", list(REPLIES)[1:])
def test_a_bad_reply_is_never_kept_and_is_retried(fault, sha256, tmp_path):
    target = tmp_path / "cache" / "S1.mat"
    with replying(fault, fault, fault, "whole") as url:
        with pytest.raises(InputError, match=f"S1.mat from {url}/S1.mat: .+ put it at {target}"):
            fetch(str(target), f"{url}/S1.mat", sha256, "data", attempts=2)
        assert [path for path in target.parent.iterdir() if path.stat().st_size] == []
        assert fetch(str(target), f"{url}/S1.mat", sha256, "data", attempts=2) == SHA256
    assert target.read_bytes() == CONTENT


def test_a_file_placed_by_hand_is_checked_and_never_removed(tmp_path):
    (target := tmp_path / "S1.mat").write_bytes(CONTENT)
    with replying() as url:
        assert fetch(str(target), url, None, "data", 1) == SHA256
        with pytest.raises(InputError, match=f"its SHA-256 is {SHA256}"):
            fetch(str(target), url, "0" * 64, "data", 1)
    assert target.read_bytes() == CONTENT


def test_a_receipt_of_format_1_has_its_file_checked_again(tmp_path):
    (receipt := tmp_path / "r.json").write_text(
        '{"path": "gone.mat", "stamp": [1, 2], "generation": 0}'
    )
    assert generation(str(receipt)) == 1


def test_a_file_in_moabbs_cache_is_used(tmp_path, monkeypatch):
    monkeypatch.setenv("MNE_DATA", str(tmp_path))
    (theirs := tmp_path / "MNE-bnci-data/~bci/database/001-2014").mkdir(parents=True)
    (theirs / "A01T.mat").touch()
    found = dataset(source="bnci2014_001")
    assert found.download("A01T.mat")["path"] == str(theirs / "A01T.mat")
    assert found.download("A01E.mat")["path"].startswith("data/")
