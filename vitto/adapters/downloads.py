"""What Vitto downloads on its first run, and from where. `downloads.toml` pins every file.

jgo and huggingface_hub are slow to import, so they are imported only when a file is missing.
"""

import os
import tomllib
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any, Self

from vitto.adapters.cache import Advance, Bundle, Pin, cached

PINS = Path(__file__).with_name("downloads.toml")
MAVEN_TIMEOUT_SECONDS = 30


def kafka_jars() -> list[Path]:
    """The verified class path of Apache Kafka's server. Raises `SetupError` if it cannot be had."""
    kafka = _pinned("kafka")
    return cached(
        Bundle(
            title=f"Apache Kafka {kafka['version']}",
            folder=f"kafka-{kafka['version']}",
            pins=[Pin(file=_jar_name(jar["source"]), **jar) for jar in kafka["files"]],
            fetch=_fetch_jar,
            advice="Check the network and try again, point VITTO_MAVEN_URL at a working Maven mirror, "
            "or set VITTO_KAFKA to use a Kafka of your own.",
        )
    )


def embedding_model() -> tuple[Path, Path]:
    """The verified ONNX model and its tokenizer. Raises `SetupError` if they cannot be had."""
    model = _pinned("model")
    name = model["repository"].rpartition("/")[2]
    weights, tokenizer = cached(
        Bundle(
            title=f"the embedding model {name}",
            folder=f"{name}-{model['revision'][:8]}",
            pins=[Pin(file=Path(file["source"]).name, **file) for file in model["files"]],
            fetch=partial(_fetch_model_file, model["repository"], model["revision"]),
            advice="Check the network and try again, point HF_ENDPOINT at a working Hugging Face mirror, "
            "or copy the cache folder from a machine that has it.",
        )
    )
    return weights, tokenizer


def _pinned(section: str) -> Any:
    return tomllib.loads(PINS.read_text(encoding="utf-8"))[section]


def _jar_name(coordinate: str) -> str:
    _, artifact, version = coordinate.split(":")
    return f"{artifact}-{version}.jar"


def _fetch_jar(pin: Pin, folder: Path, advance: Advance) -> Path:
    from jgo.maven import MavenContext, PythonResolver

    mirror = os.environ.get("VITTO_MAVEN_URL", "").strip().rstrip("/")
    maven = MavenContext(
        resolver=PythonResolver(progress_callback=lambda _name, _size: nullcontext(advance)),
        repo_cache=folder,
        local_repos=[],
        remote_repos={"VITTO_MAVEN_URL": mirror} if mirror else None,
        timeout=MAVEN_TIMEOUT_SECONDS,
    )
    group, artifact, version = pin.source.split(":")
    return Path(maven.project(group, artifact).at_version(version).artifact().resolve())


def _fetch_model_file(repository: str, revision: str, pin: Pin, folder: Path, advance: Advance) -> Path:
    from huggingface_hub import constants, hf_hub_download

    # The library reads its variable once, on import, which may have happened already.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    constants.HF_HUB_DISABLE_TELEMETRY = True
    bar: Any = partial(_HubBar, advance)
    return Path(
        hf_hub_download(
            repository,
            pin.source,
            revision=revision,
            local_dir=folder,
            endpoint=os.environ.get("HF_ENDPOINT", "").rstrip("/") or None,
            force_download=True,  # the hub's own cache is unverified, and may hold the same damage
            tqdm_class=bar,
        )
    )


class _HubBar:
    """As much of a tqdm bar as huggingface_hub uses."""

    def __init__(self, advance: Advance, **_options: object) -> None:
        self.update = advance

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        pass
