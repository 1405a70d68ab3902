"""The commands that talk to a server, and the demo."""

import json
import socket

import pytest

from tests.files import lines
from tests.harness import run_vitto
from tests.integration.events import PROMPTS, decision, outcome, skill, task


def test_publish_tells_each_events_topic_and_twice_changes_nothing(server, agent, tmp_path):
    (tmp_path / "a.jsonl").write_bytes(lines(task(agent, 0, outcome=None), outcome(agent, 0), decision(agent)))
    (tmp_path / "b.json").write_text(json.dumps([task(agent, 1), skill(agent)], indent=2))
    command = "publish", tmp_path / "a.jsonl", tmp_path / "b.json", "--url", server.url
    received = server.settle()["events"]["received"]

    assert run_vitto(*command) == (0, "5 accepted (5 new, 0 repeated), 0 rejected.\nTasks: 2 served.\n", "")
    assert server.served(agent) == {"t0", "t1"}
    examples = server.examples(agentId=agent)
    assert run_vitto(*command) == (0, "5 accepted (0 new, 5 repeated), 0 rejected.\nTasks: 2 served.\n", "")
    assert (server.examples(agentId=agent), server.stats()["events"]["received"]) == (examples, received + 5)


def test_publish_names_each_bad_line_in_order_and_takes_the_rest(server, agent, tmp_path):
    (tmp_path / "runs.jsonl").write_bytes(
        lines(task(agent, 0), "", task(agent, 1, output=None), "{oops", task(agent, 2))
    )
    code, out, complaints = run_vitto("publish", "runs.jsonl", cwd=tmp_path, VITTO_URL=server.url)
    assert (code, out) == (1, "2 accepted (2 new, 0 repeated), 2 rejected.\nTasks: 2 served.\n")
    missing, broken = complaints.splitlines()
    assert missing.startswith("runs.jsonl, line 3: output is missing")
    assert broken.startswith("runs.jsonl, line 4: not valid JSON")
    assert server.served(agent) == {"t0", "t2"}


def test_publish_reads_standard_input_and_answers_in_json(server, agent):
    code, out, _ = run_vitto("publish", "-", "--json", stdin=lines(task(agent), "7"), VITTO_URL=server.url)
    summary = json.loads(out)
    assert (code, summary["accepted"], len(summary["rejected"])) == (1, 1, 1)
    assert "line 2" in summary["rejected"][0]["where"]
    assert server.served(agent) == {"t0"}


def test_publish_refuses_utf_16_instead_of_misreading_it(server, agent):
    text = "".join(json.dumps(task(agent, n, output="你好 ok"), ensure_ascii=False) + "\r\n" for n in range(3))
    code, out, complaints = run_vitto("publish", "-", stdin=text.encode("utf-16"), VITTO_URL=server.url)
    assert (code, server.examples(agentId=agent)) == (1, [])
    assert out.startswith("0 accepted")
    assert "not UTF-8" in complaints


def test_publish_names_a_file_that_is_not_there(server, tmp_path):
    code, _, complaint = run_vitto("publish", "missing.jsonl", cwd=tmp_path, VITTO_URL=server.url)
    assert (code, complaint) == (1, "vitto: missing.jsonl can't be read: No such file or directory\n")


def test_publish_takes_a_table_that_names_no_agent_and_tells_the_fates(server, agent):
    table = f"prompt;output;success\n{PROMPTS[0]};One;yes\n{PROMPTS[1]};Two;no\n{PROMPTS[0]};One;yes\n".encode()
    code, out, _ = run_vitto("publish", "-", "--agent", agent, "--json", stdin=table, VITTO_URL=server.url)
    told = {"accepted": 3, "new": 2, "repeated": 1, "fates": {"served": 1, "skipped (failed)": 1}}
    assert (code, json.loads(out)) == (0, {"rejected": [], "leftOut": {}} | told)


def test_import_takes_a_folder_names_what_it_refuses_and_twice_changes_nothing(server, agent, tmp_path):
    (tmp_path / "a.csv").write_text(f"question,answer,reward\n{PROMPTS[0]},One,1\nBlank?,,1\nWrong?,Yes,0\n")
    (tmp_path / "b.md").write_text("# Style\n\nUse tabs.\n")
    command = "import", ".", "--agent", agent, "--scope", "acme", "--url", server.url
    rest = " already there, 1 rejected.\nLeft out: 1 marked as a failure.\n"

    assert run_vitto(*command, cwd=tmp_path) == (1, f"2 added, 0{rest}", "a.csv, line 3: the output is blank\n")
    context = server.context(agent, PROMPTS[0], scope="acme")
    assert (context["examples"][0]["output"], context["knowledge"][0]["source"]) == ("One", "imported")
    assert server.context(agent, PROMPTS[0])["messages"] == []
    examples = server.examples(agentId=agent)
    assert run_vitto(*command, cwd=tmp_path)[1] == f"0 added, 2{rest}"
    assert server.examples(agentId=agent) == examples


def test_a_dry_run_prints_what_it_reads_and_needs_no_server():
    rows = lines({"instruction": "Greet.", "input": "", "output": "Salut, ça va ?"}, *[{"asked": "Hi"}] * 12)
    code, out, complaints = run_vitto("import", "-", "--agent=a", "--dry-run", stdin=rows, VITTO_URL="", LC_ALL="C")
    assert (code, json.loads(out)) == (1, {"kind": "example", "prompt": "Greet.", "output": "Salut, ça va ?"})
    first, more, summary = complaints.splitlines()
    assert first.startswith("standard input, line 2: no column is clearly the prompt")
    assert more.startswith("The same for 11 more, up to standard input, line 13.")
    assert summary == "1 read, 12 rejected. Nothing was sent."


def test_stats_are_shown_to_people_and_to_programs(server):
    server.publish("task.completed", task("[a-first]"), task("[" + "long" * 30 + "]"))
    events = server.settle()["events"]
    code, out, _ = run_vitto("stats", "--url", server.url)
    assert code == 0
    assert f"{events['received']:,} received" in out
    assert "[a-first]" in out
    assert "long]" in "".join(row.split()[0] for row in out.splitlines() if row.strip())  # an id is never cut
    assert json.loads(run_vitto("stats", "--json", "--url", server.url)[1])["events"] == events


def test_context_is_shown_to_people_and_to_programs(server, agent):
    server.publish("task.completed", task(agent, scope="acme", output="Use [bold]\x1b[2J rank()."))
    code, out, _ = run_vitto("context", agent, PROMPTS[0], "--scope", "acme", VITTO_URL=server.url)
    assert code == 0
    assert "Use [bold]" in out
    assert "\x1b[2J" not in out
    _, out, _ = run_vitto("context", agent, "-", "--scope=acme", "--json", stdin=b"Top products?", VITTO_URL=server.url)
    assert json.loads(out) == server.context(agent, "Top products?", scope="acme")
    assert "No example" in run_vitto("context", agent, PROMPTS[0], VITTO_URL=server.url)[1]


@pytest.mark.parametrize("command", [["stats"], ["context", "a", "Hi"], ["publish", "-"]], ids=lambda words: words[0])
def test_with_no_server_a_command_says_how_to_start_one(command):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        code, out, complaint = run_vitto(*command, stdin=lines(task("a")), VITTO_URL=url)
    assert (code, out, complaint.count("\n")) == (1, "", 1)
    assert url in complaint
    assert "vitto serve" in complaint


def test_the_demo_tells_what_it_learned_and_refused_and_leaves_nothing_behind(tmp_path):
    code, out, complaints = run_vitto("demo", "--exit", cwd=tmp_path, TMPDIR=tmp_path, VITTO_DATA_DIR=tmp_path / "mine")
    assert code == 0, complaints
    for told in ("Learned", "Refused", "failed", "duplicate", "review", "Example 1"):
        assert told in out
    assert "Tr0ub4dor" not in out
    assert "Traceback" not in complaints
    assert list(tmp_path.glob("vitto-demo-*")) == []
    assert not (tmp_path / "mine").exists()
