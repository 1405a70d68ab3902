"""Whatever happens in whatever order, no limit is passed, and the ledger alone gives the same state."""

from collections import Counter

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from tests.events import AGENT, OUTCOMES, TASKS, answers, outcome, question, task
from vitto.schemas.facts import PlaceTaken
from vitto.schemas.ledger import read_ledger
from vitto.testing import Driver

PER_HOUR, PER_DAY = 3, 7

numbers = st.integers(0, 11)
scopes = st.sampled_from([None, "acme", "acme", "globex"])
topics = st.sampled_from([None, "sql", "css"])
scores = st.sampled_from([9, 8, 6, 2, None])
policies = st.fixed_dictionaries(
    {
        "starterAllowance": st.integers(0, 3),
        "poolSize": st.integers(0, 5),
        "maxSelfLearnedShare": st.sampled_from([0.3, 0.6, 1]),
        "maxTopicShare": st.sampled_from([0.2, 0.5]),
    }
)
tasks = st.builds(
    task,
    numbers,
    prompt=numbers.map(question),
    output=st.sampled_from(["One way.", "Another way."]),
    score=scores,
    success=st.sampled_from([None, None, True, False]),
    scope=scopes,
    topic=topics,
)


class Learning(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.vitto = Driver(policy={"perHour": PER_HOUR, "perDay": PER_DAY})
        self.succeeded = {}

    @initialize(policy=policies, batch=st.lists(tasks, min_size=6, max_size=12))
    def begin(self, policy, batch):
        self.configure(policy)
        self.complete(batch)

    @rule(batch=st.lists(tasks, min_size=1, max_size=8))
    def complete(self, batch):
        self.vitto.publish(TASKS, *batch)
        for event in batch:
            self.succeeded.setdefault((event["taskId"], event.get("scope")), event.get("outcome", {}).get("success"))

    @rule(data=st.data(), success=st.booleans(), score=scores)
    def report(self, data, success, score):
        task_id, scope = data.draw(st.sampled_from(list(self.succeeded)))
        self.vitto.advance(seconds=1)
        time = self.vitto.now.isoformat()
        self.vitto.publish(OUTCOMES, outcome(taskId=task_id, scope=scope, success=success, score=score, time=time))
        self.succeeded[task_id, scope] = success

    @rule(number=numbers, scope=scopes, topic=topics)
    def teach(self, number, scope, topic):
        self.vitto.teach(AGENT, question(number), "One way.", scope=scope, topic=topic)

    @rule(policy=policies)
    def configure(self, policy):
        self.vitto.configure(AGENT, policy=policy)

    @rule(minutes=st.sampled_from([20, 60, 60, 1440]))
    def wait(self, minutes):
        self.vitto.advance(minutes=minutes)

    @invariant()
    def the_caps_and_the_pool_hold(self):
        policy, active = self.vitto.agent(AGENT).policy, self.vitto.examples(status="active")
        assert len(self.vitto.examples(status="candidate")) <= policy.pool_size
        for item in (item for item in active if item.source != "taught"):
            whole = [other for other in active if other.scope == item.scope]
            own = sum(other.source != "taught" for other in whole)
            assert own <= max(policy.max_self_learned_share * len(whole), policy.starter_allowance)
            on_topic = sum(other.topic == item.topic for other in whole) if item.topic else 0
            assert on_topic <= max(policy.max_topic_share * len(whole), policy.starter_allowance)

    @invariant()
    def no_twin_and_no_failure_is_admitted(self):
        learned = self.vitto.examples(source="vitto-self-learning")
        admitted = [item for item in learned if item.status in ("active", "review")]
        assert len({(item.scope, item.prompt) for item in admitted}) == len(admitted)
        assert all(self.succeeded[item.task_id, item.scope] is not False for item in admitted)

    @invariant()
    def the_rates_hold(self):
        commits = map(read_ledger, self.vitto.log.ledger)
        hours = [c.time // 3_600_000 for c in commits for fact in c.facts.get(AGENT, ()) if type(fact) is PlaceTaken]
        assert all(count <= PER_HOUR for count in Counter(hours).values())
        assert all(count <= PER_DAY for count in Counter(hour // 24 for hour in hours).values())

    @invariant()
    def every_task_has_a_fate_and_no_work_is_left(self):
        assert all(self.vitto.fate(AGENT, task_id, scope).detail for task_id, scope in self.succeeded)
        assert self.vitto.stats().pending_jobs == 0

    def teardown(self):
        with self.vitto:
            live = answers(self.vitto)
            for rebuild in (False, True):
                self.vitto.restart(rebuild=rebuild)
                assert answers(self.vitto) == live


TestLearning = Learning.TestCase
# Each example opens a Vitto three times, so shrinking a failure would take minutes.
TestLearning.settings = settings(
    max_examples=12, stateful_step_count=20, deadline=None, derandomize=True, phases=[Phase.generate]
)
