"""The dashboard's files and routes, without a browser."""

import re
import zipfile
from pathlib import Path

import pytest
from hatchling.build import build_wheel

from tests.integration.events import task
from vitto.api import dashboard, insight_routes

ROOT = Path(__file__).parents[2]


def test_each_page_is_served_with_files_that_are_all_its_own(server):
    pages = {server.http.get(re.sub("{.*}", "a%2Fb", path)).raise_for_status().text for path in dashboard.PAGES}
    (page,) = pages
    assets = re.findall(r'(?:href|src)="(.*?)"', page)
    assert len(assets) > 10
    for path in assets:
        assert path.startswith("/assets/")
        assert "immutable" in server.http.get(path).raise_for_status().headers["cache-control"]


def test_the_server_and_the_browser_know_the_same_pages():
    known = re.findall(r'^  "(/.*)": \w+Page,$', (dashboard.FOLDER / "main.js").read_text(), re.MULTILINE)
    assert known == [re.sub("{.*}", ":id", path) for path in dashboard.PAGES]


def test_a_file_of_another_edition_is_not_kept_and_nothing_else_is_served(server):
    assert server.http.get("/assets/older/main.js").headers["cache-control"] == "no-cache"
    for name in ("missing.js", "..%2Fsettings.py", "index.html"):
        assert server.http.get(f"/assets/older/{name}").status_code == 404


def test_the_api_reference_is_not_under_the_dashboards_policy(server):
    assert "content-security-policy" not in server.http.get("/docs").raise_for_status().headers


def test_every_route_of_the_dashboard_is_described_and_documented(server):
    described, manual = server.get("/openapi.json")["paths"], (ROOT / "docs/dashboard.md").read_text(encoding="utf-8")
    for route in insight_routes.for_readers.routes + insight_routes.for_any_token.routes:
        assert route.path in described
        assert f"{route.path.removeprefix('/ai-api/platform')}`" in manual


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("funnel?agentId=nobody", 404),
        ("activity?count=91", 422),
        ("activity?step=week", 422),
        ("happenings?cursor=kQE", 422),
        ("training/search?q=+", 422),
        ("training/search?q=a&status=rejected", 422),
        ("training/composition", 422),
        ("training/examples/nothing/neighbours", 404),
    ],
)
def test_a_wrong_query_gets_a_problem(server, path, status):
    assert server.http.get(f"/ai-api/platform/{path}").json()["status"] == status


def test_happenings_are_paged_across_partitions(server, agent):
    agents = [f"{agent}-{number}" for number in range(6)]
    server.publish("task.completed", *(task(each, scope=agent) for each in agents))
    happenings = server.all_of("/ai-api/platform/happenings", scope=agent, limit=2)
    assert sorted(each["data"]["agentId"] for each in happenings) == agents


def test_the_wheel_holds_every_file(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    with zipfile.ZipFile(tmp_path / build_wheel(str(tmp_path))) as wheel:
        files = {path.relative_to(ROOT).as_posix() for path in dashboard.FOLDER.rglob("*.*")}
        assert files <= set(wheel.namelist())
