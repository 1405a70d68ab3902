"""Whatever happens in whatever order, no limit is passed, and the ledger alone gives the same state."""

from collections import Counter
from contextlib import suppress

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from tests.events import AGENT, OUTCOMES, TASKS, answers, asking, outcome, question, task
from vitto.errors import ConflictError
from vitto.schemas.facts import ItemOffered, PlaceTaken
from vitto.schemas.ledger import read_ledger
from vitto.testing import Driver

PER_HOUR, PER_DAY = 3, 9

numbers = st.integers(0, 11)
prompts = st.sampled_from([*map(question, range(7)), *(event["prompt"] for event in asking("bank card", 5))])
scopes = st.sampled_from([None, "acme", "acme", "globex"])
topics = st.sampled_from([None, None, "sql", "css"])
scores = st.sampled_from([10, 9, 7, 6, 2, None])
policies = st.fixed_dictionaries(
    {
        "starterAllowance": st.integers(0, 3),
        "poolSize": st.integers(0, 5),
        "maxSelfLearnedShare": st.sampled_from([0.3, 0.6, 1]),
        "maxTopicShare": st.sampled_from([0.2, 0.5]),
        "reviewQueueSize": st.sampled_from([1, 3, 200]),
        "trustVerifiedOutcomes": st.booleans(),
    }
)
tasks = st.builds(
    task,
    st.integers(0, 40),
    prompt=prompts,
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
        commit = self.vitto.log.commit

        async def commit_and_check(decided):
            await commit(decided)
            self.the_caps_hold()

        self.vitto.log.commit = commit_and_check

    @initialize(policy=policies, batch=st.lists(tasks, min_size=6, max_size=12))
    def begin(self, policy, batch):
        self.configure(policy)
        self.complete(batch)

    @rule(batch=st.lists(tasks, min_size=1, max_size=8))
    def complete(self, batch):
        self.vitto.publish(TASKS, *batch)
        for event in batch:
            self.succeeded.setdefault((event["taskId"], event.get("scope")), event.get("outcome", {}).get("success"))

    @rule(data=st.data(), success=st.booleans(), score=scores, correction=st.sampled_from([None, None, "A third way."]))
    def report(self, data, success, score, correction):
        task_id, scope = data.draw(st.sampled_from(list(self.succeeded)))
        self.vitto.advance(seconds=1)
        time = self.vitto.now.isoformat()
        said = {"success": success, "score": score, "correction": correction}
        self.vitto.publish(OUTCOMES, outcome(taskId=task_id, scope=scope, time=time, **said))
        self.succeeded[task_id, scope] = success

    @rule(lessons=st.lists(st.tuples(prompts, topics), min_size=1, max_size=4), scope=scopes)
    def teach(self, lessons, scope):
        for prompt, topic in lessons:
            self.vitto.teach(AGENT, prompt, "One way.", scope=scope, topic=topic)

    @rule(number=st.integers(0, 40), prompt=prompts, scope=scopes)
    def ask(self, number, prompt, scope):
        context = self.vitto.context(AGENT, prompt, task_id=f"t{number}", scope=scope)
        assert all(example.status == "active" and example.scope in (scope, None) for example in context.examples)

    @rule(choice=numbers, status=st.sampled_from(["active", "review", "candidate"]), approve=st.booleans())
    def review(self, choice, status, approve):
        if items := self.vitto.examples(status=status):
            with suppress(ConflictError):
                self.vitto.review(items[choice % len(items)].id, "approve" if approve else "reject")

    @rule()
    def undo(self):
        self.vitto.review_many([item.id for item in self.vitto.examples() if item.review], "undo")

    @rule(policy=policies)
    def configure(self, policy):
        self.vitto.configure(AGENT, policy=policy)

    @rule(minutes=st.sampled_from([20, 60, 60, 1440]))
    def wait(self, minutes):
        self.vitto.advance(minutes=minutes)

    def the_caps_hold(self):
        """After every commit, counted afresh from the items."""
        corpus = self.vitto.log.projections.state.corpora[AGENT]
        policy, items = corpus.policy, corpus.items.values()
        own = [item for item in items if item.source == "vitto-self-learning" and not item.approved]
        assert sum(item.status == "review" for item in own) <= policy.review_queue_size
        for item in (item for item in own if item.status == "active"):
            whole = [other for other in items if (other.scope, other.status) == (item.scope, "active")]
            counted = sum(other in own and not (other.verified and policy.trust_verified_outcomes) for other in whole)
            assert counted <= max(policy.max_self_learned_share * len(whole), policy.starter_allowance)
            assert item.topic or item.cluster
            on_topic = sum((other.topic or other.cluster) == (item.topic or item.cluster) for other in whole)
            assert on_topic <= max(policy.max_topic_share * len(whole), policy.starter_allowance, not item.topic)

    @invariant()
    def the_pool_is_bounded(self):
        pool = self.vitto.examples(status="candidate", source="vitto-self-learning")
        assert len(pool) <= self.vitto.agent(AGENT).policy.pool_size

    @invariant()
    def no_twin_and_no_failure_is_admitted(self):
        learned = self.vitto.examples(source="vitto-self-learning")
        admitted = [item for item in learned if item.status in ("active", "review")]
        unseen = [(item.scope, item.prompt) for item in admitted if not item.approved]
        assert len(set(unseen)) == len(unseen)
        assert all(self.succeeded[item.task_id, item.scope] is not False for item in admitted)

    @invariant()
    def the_rates_hold(self):
        commits = map(read_ledger, self.vitto.log.ledger)
        facts = [(type(fact), c.time // 3_600_000) for c in commits for fact in c.facts.get(AGENT, ())]
        hours = [hour for kind, hour in facts if kind is PlaceTaken]
        assert all(count <= 5 for count in Counter(hour // 24 for kind, hour in facts if kind is ItemOffered).values())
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
    max_examples=20, stateful_step_count=30, deadline=None, derandomize=True, phases=[Phase.generate]
)
