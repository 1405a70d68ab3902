import csv
import io
import json

import pytest
import yaml

from tests.events import AGENT, SKILLS, TASKS, call, conversation, said, skill, task
from vitto.formats import exports


def served(vitto, **filters):
    return [item.model_dump(mode="json") for item in vitto.examples(status="active", **filters)]


def test_a_conversation_keeps_its_tool_calls_in_the_fine_tuning_format(vitto):
    turns = [
        said("user", "Is it raining?"),
        said("assistant", None, tool_calls=[call("1", "weather")]),
        said("tool", "Rain", tool_call_id="1"),
        said("assistant", "Yes."),
    ]
    vitto.publish(TASKS, conversation(*turns))
    assert json.loads(exports.fine_tuning_line(served(vitto)[0], "Be brief.")) == {
        "messages": [said("system", "Be brief."), *turns]
    }


@pytest.mark.parametrize(
    "text", ["=1+1", "+1 for it", "-2", "@SUM(A1)", " =cmd|' /C calc'!A0", "007", "3/4", "1e5", "TRUE"]
)
def test_a_spreadsheet_takes_no_text_for_a_formula_or_a_number(vitto, text):
    vitto.publish(TASKS, task(output=text, prompt='Say "it",\nplease; 好'))
    exports.write_table(served(vitto), file := io.StringIO(newline=""))
    (row,) = csv.DictReader(io.StringIO(file.getvalue(), newline=""))
    assert (row["prompt"], row["output"], row["score"]) == ('Say "it",\nplease; 好', f"'{text}", "9.0")


def test_each_skill_and_each_agents_knowledge_make_a_folder_with_a_safe_name(vitto):
    vitto.publish(SKILLS, skill(skillId="../My Skill", description='Say "no": \u2028--- #1'), skill(skillId="my_skill"))
    vitto.teach(AGENT, instruction="Be brief.\nAlways.")
    files = {name: text.split("---\n", 2)[1:] for name, text in exports.skill_files(served(vitto))}
    assert (
        [yaml.safe_load(head)["name"] for head, _ in files.values()]
        == [*files]
        == ["my-skill", "my-skill-2", "coder-knowledge"]
    )
    assert yaml.safe_load(files["my-skill-2"][0])["description"] == 'Rebasing: Say "no":  --- #1'
    assert (files["my-skill"][1], files["coder-knowledge"][1]) == (
        "\nRebase before you merge.\n",
        "\n- Be brief.\n  Always.\n",
    )
