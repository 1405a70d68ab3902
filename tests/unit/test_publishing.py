"""The command line's side of publishing, against a server that only takes events."""

import json

from tests.events import task
from tests.files import lines
from vitto.cli.publish import Publisher
from vitto.errors import VittoError


class ForAgents:
    """Answers as a server does to the agent's token."""

    def __init__(self):
        self.chunks = []

    def call(self, method, path, content, **options):
        if path.endswith("/standings"):
            raise VittoError("This needs the admin token.")
        self.chunks.append(chunk := json.loads(content))
        return {"accepted": len(chunk) - 1, "rejected": [{"index": 1, "error": "no good"}]}


def test_a_large_file_goes_in_chunks_and_an_agent_s_token_is_enough(tmp_path):
    (path := tmp_path / "runs.jsonl").write_bytes(lines(*map(task, range(2500))))
    publisher = Publisher(remote := ForAgents(), topic=None, wait=True)
    publisher.run([path], progress=False)
    assert list(map(len, remote.chunks)) == [2000, 500]
    assert [rejection["where"] for rejection in publisher.summary.rejected] == [f"{path}, line {n}" for n in (2, 2002)]
    assert publisher.summary.lines() == ["2,498 accepted, 2 rejected."]
