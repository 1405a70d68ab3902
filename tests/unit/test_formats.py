import gzip
import json
from datetime import datetime

import pytest

from tests.events import AGENT, TASKS, fate, task
from tests.formats import FOLDER, answers
from vitto.errors import FormatError
from vitto.formats import archive
from vitto.schemas.content import Content
from vitto.schemas.records import FORMAT, encode
from vitto.streams import restoring


def within(old, new):
    """A later version may add fields."""
    if isinstance(old, dict):
        return {name: within(value, new.get(name)) for name, value in old.items()}
    return [within(*pair) for pair in zip(old, new, strict=True)] if isinstance(old, list) else new


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_the_archive_of_every_format_opens_whole(judged, number):
    seen = json.loads(gzip.decompress((FOLDER / f"{number}.answers.json.gz").read_bytes()))
    vitto = judged(start=datetime.fromisoformat(seen["time"]))
    for line in archive.read(FOLDER / f"{number}.archive.gz"):
        if isinstance(line, archive.StoredContent):
            vitto.log.content.append((line.key.encode(), encode(Content(0, line.body))))
        elif isinstance(line, archive.StoredLedger):
            vitto.log.ledger.append(archive.moved(line))
    vitto.restart(rebuild=True)
    assert within(seen["answers"], answers(vitto)) == seen["answers"]
    assert vitto.verify().ok

    vitto.publish(TASKS, task(26, taskId="t98", scope=None), task(20, taskId="t99"))
    assert (fate(vitto, 98)[1], fate(vitto, 99)[1], vitto.agent(AGENT).description) == (
        "erased",
        "withdrawn",
        "Writes SQL.",
    )


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda lines: [lines[0].replace(b'"format":1', b'"format":99'), *lines[1:]], "format 99.*Upgrade"),
        (
            lambda lines: [
                *lines[:-2],
                lines[-2].replace(b'"Commit"', b'"Novelty"').replace(b'"format":1', b'"format":99', 1),
                lines[-1],
            ],
            "format 99.*Upgrade",
        ),
        (lambda lines: lines[:-1], "cut short"),
        (lambda lines: lines[:5] + lines[6:], "cut short"),
        (lambda lines: lines[1:], "header"),
        (lambda lines: [], "cut short"),
    ],
)
def test_an_archive_that_is_newer_or_not_whole_is_refused(tmp_path, spoil, cause):
    lines = gzip.decompress((FOLDER / "1.archive.gz").read_bytes()).splitlines(keepends=True)
    (path := tmp_path / "all.gz").write_bytes(gzip.compress(b"".join(spoil(lines)), 1))
    with pytest.raises(FormatError, match=cause):
        restoring.check(path)
