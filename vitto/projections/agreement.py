"""How often the judge's verdicts agree with reviewers, and with verified outcomes."""

from collections import Counter
from collections.abc import Iterable

from vitto.curation.gate import Verdict, verdict
from vitto.projections.state import State
from vitto.projections.store import Store
from vitto.schemas.items import SELF_LEARNED, Item
from vitto.schemas.replies import Agreement, JudgeAgreement

_APPROVES = {"approve": True, "edit": False, "reject": False, "undo": None}


def note_verdict(store: Store, agent_id: str, item: Item) -> None:
    """An edit counts against the text that was judged."""
    ruling = item.ruling
    judged = ruling.before if ruling and ruling.before and ruling.decision == "edit" else item
    if judged.judgement is None or judged.edited:
        return
    task = store.tasks([item.id]).get(item.id) if item.source == SELF_LEARNED else None
    row = [
        item.id,
        agent_id,
        item.scope,
        judged.judgement.score,
        ruling and _APPROVES[ruling.decision],
        task and task.result,
    ]
    store.db.execute("replace into verdicts values (?, ?, ?, ?, ?, ?)", row)


def note_outcomes(store: Store, outcomes: Iterable[tuple[bool | None, str]]) -> None:
    """They count even if the judge has discarded the item."""
    store.db.executemany("update verdicts set succeeded = ? where id = ?", outcomes)


def judge_agreement(state: State, agent_id: str | None, scope: str | None) -> JudgeAgreement:
    """By each agent's thresholds as they are now."""
    query = (
        "select agent, score, approved, succeeded, count(*) from verdicts "
        "where (?1 is null or agent = ?1) and (?2 is null or scope = ?2) group by 1, 2, 3, 4"
    )
    reviewers, outcomes = Counter[tuple[Verdict, int | None]](), Counter[tuple[Verdict, int | None]]()
    for owner, score, approved, succeeded, count in state.store.db.execute(query, [agent_id, scope]):
        said = verdict(False, score, state.corpora[owner].policy)
        reviewers[said, approved] += count
        outcomes[said, succeeded] += count
    return JudgeAgreement(reviewers=_agreement(reviewers), outcomes=_agreement(outcomes))


def _agreement(counts: Counter[tuple[Verdict, int | None]]) -> Agreement:
    agreed = counts[Verdict.ACCEPT, True] + counts[Verdict.DISCARD, False]
    compared = agreed + counts[Verdict.ACCEPT, False] + counts[Verdict.DISCARD, True]
    return Agreement(
        compared=compared,
        agreement=agreed / compared if compared else None,
        wrongly_accepted=counts[Verdict.ACCEPT, False],
        wrongly_discarded=counts[Verdict.DISCARD, True],
        undecided=counts[Verdict.REVIEW, True] + counts[Verdict.REVIEW, False],
    )
