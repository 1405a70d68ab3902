import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_plugin_page_runs():
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/plugins.md").read_text(encoding="utf-8"), re.S):
        exec(block, names)
    assert "vitto" in names
