import pytest

from tests.files import items
from vitto.curation.tokens import estimate
from vitto.errors import InvalidError
from vitto.formats.files.documents import SECTION_TOKENS
from vitto.formats.files.reading import files_in

PARAGRAPH = " ".join(["Keep each change small, and say why it is made."] * 25)


def contents(text):
    return [item["content"] for item in items(text, "a.md")]


def test_a_short_document_is_one_statement():
    assert contents("---\nauthor: x\n---\n\n# Style \r\n\r\nUse tabs.\r\n") == ["# Style\n\nUse tabs."]


def test_a_long_one_is_cut_at_its_headings_and_each_part_names_those_above_it():
    code = "```sh\n# no heading\n```"
    text = (
        f"# Guide\n\n## Git\n\n{PARAGRAPH}\n\n{code}\n\n## Tests\n\n### Unit\n\n{PARAGRAPH}\n\n### Load\n\n{PARAGRAPH}"
    )
    git, unit, load = contents(text)
    assert (git[:12], git[-len(code) :]) == ("Guide\n## Git", code)
    assert (unit[:22], load[:22]) == ("Guide > Tests\n### Unit", "Guide > Tests\n### Load")


@pytest.mark.parametrize("body", [PARAGRAPH * 9, "* an item\n" * 900, "word " * 2000, "语" * 2000, "x" * 9000])
def test_nothing_is_lost_or_too_long_where_there_are_no_headings(body):
    parts = contents(body)
    assert "".join("".join(parts).split()) == "".join(body.split())
    assert max(map(estimate, parts)) <= SECTION_TOKENS


def test_a_skill_stays_whole_under_its_description():
    body = f"## One\n\n{PARAGRAPH}\n\n## Two\n\n{PARAGRAPH}\n\n## Three\n\n{PARAGRAPH}".strip()
    assert contents(f"---\nname: review\ndescription: >-\n  For code\n  review.\n---\n\n{body}") == [
        f"For code review.\n{body}"
    ]


@pytest.mark.parametrize(("text", "cause"), [("---\nname: a: b\n---\nHi", "not valid YAML"), ("\n\n", "no text")])
def test_a_document_that_can_t_be_used_says_why(text, cause):
    assert cause in items(text, "a.md")[0].error


def test_a_folder_stands_for_the_files_that_can_be_read(tmp_path):
    for name in ("b.MD", "a/SKILL.md", "a/logo.png", ".git/c.json", "~$open.xlsx", "none/LICENSE"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert files_in([tmp_path]) == [tmp_path / "a/SKILL.md", tmp_path / "b.MD"]
    with pytest.raises(InvalidError, match="holds no file that ends in"):
        files_in([tmp_path / "none"])
