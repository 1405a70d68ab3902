from tests.events import AGENT, SKILLS, answers, skill


def known(vitto, agent_id=AGENT, **options):
    return [item.content for item in vitto.context(agent_id, "Merge my branch.", **options).knowledge]


def test_a_skill_is_stored_once_and_reaches_its_author_and_the_agents_that_match_now_or_later(vitto):
    vitto.configure(AGENT, specializations=["GIT"])
    vitto.configure("writer", specializations=["prose"])
    vitto.publish(SKILLS, skill(tags=["Git"], agentId="author", description="Keeps history straight"))
    vitto.configure("newcomer", specializations=["sql", "git"])
    content = "Rebasing: Keeps history straight\nRebase before you merge."
    assert [known(vitto, name) for name in (AGENT, "author", "newcomer", "writer")] == [[content]] * 3 + [[]]
    (item,) = vitto.examples()
    assert (item.agent_id, item.source, item.skill_id) == ("author", "skill", "s0")
    assert (vitto.examples(agentId="newcomer"), vitto.examples(agentId="writer")) == ([item], [])
    vitto.configure(AGENT, specializations=[])
    assert known(vitto) == []


def test_a_skill_never_crosses_scopes_and_each_scope_has_its_own_versions(vitto):
    vitto.configure(AGENT, specializations=["git"])
    vitto.publish(SKILLS, *(skill(tags=["git"], scope=name, content=f"Ask {name}.") for name in ("acme", "globex")))
    assert [known(vitto, scope=scope) for scope in ("acme", "initech", None)] == [["Rebasing\nAsk acme."], [], []]


def test_the_latest_version_holds_whoever_brings_it_and_whenever_it_comes(vitto):
    vitto.configure(AGENT, specializations=["git"])
    for author, time, expected in [("a", 10, 10), ("b", 30, 30), (None, 20, 30)]:
        vitto.publish(SKILLS, skill(tags=["git"], agentId=author, time=1_900_000_000 + time, content=f"Take {time}."))
        assert known(vitto) == [f"Rebasing\nTake {expected}."]
    assert [item.reason for item in vitto.examples(status="retired")] == ["superseded"] * 2


def test_of_two_versions_in_one_batch_the_second_holds(vitto):
    vitto.publish(SKILLS, *(skill(agentId=AGENT, content=content) for content in ("Old.", "New.")))
    assert known(vitto) == ["Rebasing\nNew."]


def test_skills_never_crowd_out_what_a_person_taught(vitto):
    vitto.publish(SKILLS, *(skill(skillId=n, agentId=AGENT, content=f"Merge branch {n}.") for n in range(30)))
    vitto.teach(AGENT, instruction="Answer in French.")
    assert (known(vitto)[0], len(known(vitto)), known(vitto, k=1)) == ("Answer in French.", 4, ["Answer in French."])


def test_a_rebuild_gives_the_same_skills(vitto):
    vitto.publish(SKILLS, skill(agentId=AGENT), skill(agentId=AGENT, content="Rebase often."))
    before = answers(vitto), known(vitto), vitto.events()
    vitto.restart(rebuild=True)
    assert (answers(vitto), known(vitto), vitto.events()) == before


def test_of_a_skill_that_is_too_long_only_the_title_is_served(vitto):
    vitto.publish(SKILLS, skill(agentId=AGENT, description="Keeps history straight", content="Step. " * 9000))
    assert known(vitto) == ["Rebasing: Keeps history straight\n[The skill s0 is too long to show here.]"]
    assert known(vitto, maxTokens=50_000)[0].count("Step.") == 9000
