"""Each decision becomes a compact memory, and a confident one that succeeds becomes knowledge."""

from vitto.plugins import AgentInfo, Decision, Plugin, Remember, Skip

_QUESTION, _CHOSEN, _REASONING = 400, 800, 400  # characters


class DecisionLearning(Plugin):
    id = "decision-learning"
    isolated = False

    async def on_decision_logged(self, decision: Decision, agent: AgentInfo) -> Remember | Skip:
        if agent.is_vitto:
            return Skip("disabled")  # it would remember its own echo
        if not decision.chosen.strip():
            return Skip("empty")
        lines = [_opening(decision.question, _QUESTION), f"Chosen: {_opening(decision.chosen, _CHOSEN)}"]
        if reasoning := _opening(decision.reasoning or "", _REASONING):
            lines.append(f"Because: {reasoning}")
        confident = decision.confidence is not None and decision.confidence >= agent.policy.decision_confidence
        return Remember("\n".join(lines).strip(), decision.tags, promotable=confident)


def _opening(text: str, length: int) -> str:
    words = " ".join(text.split())
    return words if len(words) <= length else words[:length] + "…"
