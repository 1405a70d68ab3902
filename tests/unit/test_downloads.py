"""First-run downloads, against a loopback mirror with small stand-in files."""

import hashlib
import io
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from vitto.adapters import downloads
from vitto.errors import SetupError

REVISION = "a" * 40
JARS = {"org.example:one:1.0": b"one" * 9000, "org.example:two:2.0": b"two" * 9000}
MODEL = {"onnx/model.onnx": b"weights" * 9000, "tokenizer.json": b"{}" * 9000}


class Mirror(BaseHTTPRequestHandler):
    """Answers as a Maven repository and as a model hub."""

    def do_HEAD(self):
        body = self.server.files.get(self.path)
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Length", str(len(body or b"")))
        self.send_header("ETag", hashlib.sha256(body or b"").hexdigest())
        self.send_header("X-Repo-Commit", REVISION)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        if body := self.server.files.get(self.path):
            self.server.served.append(self.path)
            self.wfile.write(body[: self.server.cut_at])

    def log_message(self, *_):
        pass


def pins(files):
    return ", ".join(
        f'{{ source = "{source}", size = {len(body)}, sha256 = "{hashlib.sha256(body).hexdigest()}" }}'
        for source, body in files.items()
    )


def point_at(monkeypatch, port):
    for name in ("VITTO_MAVEN_URL", "HF_ENDPOINT"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{port}/")


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch):
    (tmp_path / "pins.toml").write_text(
        f'[kafka]\nversion = "0.0"\nfiles = [{pins(JARS)}]\n'
        f'[model]\nrepository = "example/tiny"\nrevision = "{REVISION}"\nfiles = [{pins(MODEL)}]\n'
    )
    monkeypatch.setattr(downloads, "PINS", tmp_path / "pins.toml")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.served, server.cut_at = [], None
        server.files = {f"/example/tiny/resolve/{REVISION}/{name}": body for name, body in MODEL.items()}
        for coordinate, body in JARS.items():
            _, name, version = coordinate.split(":")
            server.files[f"/org/example/{name}/{version}/{name}-{version}.jar"] = body
        point_at(monkeypatch, server.server_port)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(params=["jars", "model"])
def kind(request):
    return request.param


@pytest.fixture
def get(kind):
    return {"jars": downloads.kafka_jars, "model": downloads.embedding_model}[kind]


@pytest.fixture
def expected(kind):
    return list({"jars": JARS, "model": MODEL}[kind].values())


@pytest.fixture
def setting(kind):
    return {"jars": "VITTO_MAVEN_URL", "model": "HF_ENDPOINT"}[kind]


def contents(paths):
    return [path.read_bytes() for path in paths]


def stored(tmp_path):
    return [path for path in (tmp_path / "cache").rglob("*") if path.is_file() and path.name != ".lock"]


def test_a_first_run_downloads_and_shows_plain_progress(get, expected, capsys):
    assert contents(get()) == expected
    out, err = capsys.readouterr()
    assert out == ""
    assert err.startswith("Downloading")
    assert "%\n" in err
    assert "\x1b" not in err


def test_a_terminal_gets_a_bar(get, monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("TTY_INTERACTIVE", "1")
    get()
    assert "kB" in terminal.getvalue()


def test_a_warm_start_is_silent_and_imports_no_downloader(mirror):
    downloads.kafka_jars(), downloads.embedding_model()
    mirror.served.clear()
    script = """
import pathlib, sys
from vitto.adapters import downloads
downloads.PINS = pathlib.Path(sys.argv[1])
downloads.kafka_jars(), downloads.embedding_model()
assert not {"jgo", "huggingface_hub"} & set(sys.modules)
"""
    run = subprocess.run([sys.executable, "-c", script, downloads.PINS], capture_output=True, text=True)
    assert (run.returncode, run.stderr, mirror.served) == (0, "", [])


@pytest.mark.parametrize("damage", [lambda body: body[:100], lambda body: b"?" + body[1:]])
def test_only_the_damaged_file_is_fetched_again(get, expected, mirror, damage):
    first, _ = get()
    first.write_bytes(damage(first.read_bytes()))
    mirror.served.clear()
    assert contents(get()) == expected
    assert len(mirror.served) == 1


def test_a_wrong_hash_is_refused_and_nothing_is_kept(get, setting, mirror, tmp_path):
    mirror.files = {path: b"?" + body[1:] for path, body in mirror.files.items()}
    with pytest.raises(SetupError, match=f"does not match its pinned SHA-256.*{setting}"):
        get()
    assert stored(tmp_path) == []


def test_a_broken_off_download_is_not_kept_and_the_next_works(get, expected, setting, mirror, tmp_path):
    mirror.cut_at = 100
    with pytest.raises(SetupError, match=setting):
        get()
    assert stored(tmp_path) == []
    mirror.cut_at = None
    assert contents(get()) == expected


def test_an_unreachable_mirror_says_what_to_do(get, setting, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        point_at(monkeypatch, deaf.getsockname()[1])
        with pytest.raises(SetupError, match=f"Could not download.*refused.*{setting}"):
            get()


def test_a_mirror_without_the_file_is_named_without_its_password(mirror, monkeypatch):
    monkeypatch.setenv("VITTO_MAVEN_URL", f"http://me:secret@127.0.0.1:{mirror.server_port}/elsewhere")
    with pytest.raises(SetupError, match=r"not found.*/elsewhere") as raised:
        downloads.kafka_jars()
    assert "secret" not in str(raised.value)


def test_an_unusable_cache_folder_says_what_to_do(get, tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(SetupError, match=r"Cannot store.*XDG_CACHE_HOME"):
        get()


def test_callers_at_once_download_each_file_once(get, expected, mirror):
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: contents(get()), range(3)))
    assert results == [expected] * 3
    assert len(mirror.served) == 2
