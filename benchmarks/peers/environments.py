"""Each peer's virtual environment, made once under `build/peers/`, and how a program is run in one."""

import json
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

ROOT = Path(__file__).resolve().parents[2]


def _ours(*names: str) -> list[str]:
    """What both sides use is at Vitto's own version."""
    return [f"{name}=={version(name)}" for name in names]


_EMBEDDER = _ours("onnxruntime", "tokenizers")
REQUIREMENTS = {
    "quix": ["quixstreams==3.28.1", *_ours("hyperscan", "msgspec")],
    # Faust's own driver fails to start on a later aiokafka.
    "faust": ["faust-streaming==0.15.3", "aiokafka==0.14.0", *_ours("pydantic", "uvloop")],
    "aiokafka": _ours("aiokafka", "pydantic", "uvloop"),
    "mem0": ["mem0ai==2.2.1", *_EMBEDDER],
    "langmem": ["langmem==0.0.30", *_EMBEDDER, "orjson"],
    # It calls `usage()`, which pydantic-ai 2 has made a property.
    "ace": ["ace-framework==0.13.0", "pydantic-ai-slim==1.107.12", *_EMBEDDER],
    "dspy": ["dspy==3.5.1", *_EMBEDDER],
}
_QUIET_AND_ON_ONE_THREAD = {
    "MEM0_TELEMETRY": "False",
    "LANGSMITH_TRACING": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_MODE": "PRODUCTION",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}


def interpreter(peer: str) -> Path:
    """Makes the peer's environment, unless it is there with the same requirements."""
    folder, wanted = ROOT / "build/peers" / peer, "\n".join(REQUIREMENTS[peer])
    python, installed = folder / "bin/python", folder / "installed"
    if not installed.exists() or installed.read_text() != wanted:
        print(f"Installing {peer} in {folder}", file=sys.stderr, flush=True)
        if not python.exists():
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        install = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*install, *REQUIREMENTS[peer]], check=True)
        installed.write_text(wanted)
    return python


def run(peer: str, program: str, *arguments: object) -> Any:
    """Runs a module of this package, and returns the JSON on the last line that it prints."""
    command = [interpreter(peer), "-m", f"benchmarks.peers.{program}", *map(str, arguments)]
    # With a real key at hand, a peer may turn from the stand-in to that provider.
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY")}
    environment |= _QUIET_AND_ON_ONE_THREAD
    ended = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=1800)
    if ended.returncode:
        raise SystemExit(f"{program} failed in the environment of {peer}:\n{ended.stderr[-4000:]}")
    return json.loads(ended.stdout.splitlines()[-1])


def timed(peer: str, work: str, job: dict[str, Any]) -> Any:
    """What `benchmarks.peers.timed` finds."""
    with TemporaryDirectory() as folder:
        (path := Path(folder, "job.json")).write_text(json.dumps(job, default=str))
        return run(peer, "timed", peer, work, path)
