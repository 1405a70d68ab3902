"""What a model charges: the price that the user set, or else the one in LiteLLM's list."""

import math
from decimal import Decimal
from typing import Any, Protocol

from vitto.schemas.costs import DOLLAR

_FEES = ("input_cost_per_request", "input_cost_per_second", "cost_per_second", "input_cost_per_character")


class Price(Protocol):
    def most(self, input_tokens: int, output_tokens: int) -> int:
        """What a call can cost that stays within these counts."""

    def of(self, usage: Any) -> int:
        """What a call did cost, from LiteLLM's `Usage`."""


class SetPrice:
    def __init__(self, input_per_million: Decimal, output_per_million: Decimal) -> None:
        self._input, self._output = input_per_million, output_per_million

    def most(self, input_tokens: int, output_tokens: int) -> int:
        return math.ceil((input_tokens * self._input + output_tokens * self._output) * DOLLAR / 10**6)

    def of(self, usage: Any) -> int:
        # Some servers count reasoning tokens in the total alone.
        output_tokens = max(usage.completion_tokens, usage.total_tokens - usage.prompt_tokens)
        return self.most(usage.prompt_tokens, output_tokens)


class ListedPrice:
    """LiteLLM knows the tiers for long prompts, and the rates for caches, reasoning and the time of day."""

    def __init__(self, litellm: Any, name: str, info: dict[str, Any]) -> None:
        self._litellm, self._name, self._info = litellm, name, info

    @property
    def is_known(self) -> bool:
        """LiteLLM lists 0 for much that it has no price for, and a fee by time or request has no bound in tokens."""
        has_fees = any(self._info.get(fee) for fee in _FEES)
        return not has_fees and self._now(prompt_tokens=1000) > 0 and self._now(completion_tokens=1000) > 0

    def most(self, input_tokens: int, output_tokens: int) -> int:
        """The full rates count too, since a cheap hour may end during the call."""
        input_rate = self._rate("input_cost_per_token", "cache_creation_input_token_cost")
        output_rate = self._rate("output_cost_per_token", "output_cost_per_reasoning_token")
        full = _whole(input_tokens * input_rate + output_tokens * output_rate)
        counts = {"prompt_tokens": input_tokens, "completion_tokens": output_tokens}
        return max(full, self._now(**counts), self._now(**counts, cache_creation_input_tokens=input_tokens))

    def of(self, usage: Any) -> int:
        counts = {"prompt_tokens": usage.prompt_tokens, "completion_tokens": usage.completion_tokens}
        return self._now(**counts, usage_object=usage)

    def _now(self, **counts: Any) -> int:
        return _whole(sum(self._litellm.cost_per_token(self._name, **counts)))

    def _rate(self, *keys: str) -> float:
        return float(max(self._info.get(key) or 0 for key in keys))


def _whole(dollars: float) -> int:
    return math.ceil(round(dollars * DOLLAR, 3))
