"""What an agent's corpus is made of, and how near it is to the caps."""

from collections import Counter

from vitto.curation import caps
from vitto.curation.agent import Agent
from vitto.projections.state import State
from vitto.schemas.insights import Caps, Composition, SourceCount, TopicCount

_MOST_SCOPES, _MOST_CAPS, _MOST_TOPICS, _SAMPLE_LENGTH = 1000, 20, 8, 200


def composition(state: State, agent: Agent, scope: str | None) -> Composition:
    """With a scope, `sources` and `caps` are that scope's alone."""
    corpus = agent.corpus
    active = (item for item in corpus.items.values() if item.status == "active" and scope in (None, item.scope))
    sources = Counter((item.source, item.kind) for item in active)
    known = {*corpus.active, *corpus.review, *corpus.waiting, *(its for _, its in corpus.statements)}
    scopes = sorted(known, key=lambda name: (-corpus.active[name], name or ""))
    return Composition(
        sources=[
            SourceCount(source=source, kind=kind, count=count)
            for (source, kind), count in sorted(sources.items(), key=lambda pair: (-pair[1], pair[0]))
        ],
        caps=[_caps(state, agent, name) for name in ([scope] if scope else scopes[:_MOST_CAPS]) if corpus.active[name]],
        scopes=list(filter(None, scopes))[:_MOST_SCOPES],
    )


def _caps(state: State, agent: Agent, scope: str | None) -> Caps:
    corpus, policy, examples = agent.corpus, agent.policy, agent.corpus.active[scope]
    topics = sorted((-count, topic) for (its, topic), count in corpus.on_topic.items() if its == scope)
    return Caps(
        scope=scope,
        examples=examples,
        self_learned=corpus.self_learned[scope],
        self_learned_limit=_limit(examples, policy.max_self_learned_share, policy.starter_allowance),
        topic_limit=_limit(examples, policy.max_topic_share, policy.starter_allowance),
        topic_count=len(topics),
        topics=[
            TopicCount(
                topic=topic,
                sample=_sample(state, agent, topic),
                count=-count,
                self_learned=corpus.self_learned_on_topic[scope, topic],
            )
            for count, topic in topics[:_MOST_TOPICS]
        ],
    )


def _limit(whole: int, share: float, allowance: int) -> int | None:
    if share >= 1:
        return None
    nearest = max(round(share * whole), allowance)
    return nearest - caps.exceeded(nearest, whole, share, allowance)


def _sample(state: State, agent: Agent, cluster: str) -> str | None:
    """The oldest prompt, since a cluster's representatives differ from worker to worker."""
    if cluster not in agent.corpus.representatives:
        return None
    members = (item for item in agent.corpus.items.values() if item.cluster == cluster and item.status == "active")
    text = state.text(min(members, key=lambda item: item.serial).text)
    return text.prompt[:_SAMPLE_LENGTH] if text else None
