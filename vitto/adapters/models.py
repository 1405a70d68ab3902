"""Language models, through LiteLLM's Router. A call here is one request, and is never repeated.

Each attempt needs a grant of its own, so the retries, fallbacks and cooldowns of the Router and of the
providers' clients are all off. `agents.calls` fails over.
"""

import asyncio
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, partial
from typing import Any, NamedTuple

from pydantic import BaseModel

from vitto.adapters.prices import ListedPrice, Price, SetPrice
from vitto.errors import SetupError
from vitto.schemas.costs import Outage
from vitto.schemas.records import encode
from vitto.schemas.replies import ChatMessage

THINKING_TOKENS = 4000
"""Added to the limit on a reply for a model that reasons. With less it can bill, and say nothing."""

_FRAMING_TOKENS = 100  # a chat template
_SCHEMA_TOKENS = {"anthropic": 900}  # the system text that the provider adds for a schema or a tool
_KEYS = {
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    "openai": ("OPENAI_API_KEY",),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "deepseek": ("DEEPSEEK_API_KEY",),
}
_PLAIN_NAME = re.compile(r"\w[\w.:@-]*(/\w[\w.:@-]*)*", re.ASCII)
_MOST_MODELS = 100
_REFUSALS: dict[int, Outage] = {401: "unauthorized", 403: "unauthorized", 429: "rate-limited"}


class Question(NamedTuple):
    messages: list[ChatMessage]
    schema: dict[str, Any] | type[BaseModel] | None  # of the reply. A model may ignore it
    reply_tokens: int


class Request(NamedTuple):
    """One attempt, fixed before it is granted."""

    model: str
    options: dict[str, Any]
    most: int  # what it can cost

    @property
    def tokens(self) -> int:
        """About what a provider counts against its rate limit."""
        return len(encode(self.options["messages"])) // 4 + int(self.options["max_tokens"])


class Attempt(NamedTuple):
    """With neither `outage` nor `fault`, `reply` is all that the model meant to say."""

    cost: int
    reply: str = ""
    outage: Outage | None = None
    fault: str | None = None  # why this question got no whole reply
    detail: str = ""  # the provider's own words, which may quote the question
    retry_after: int = 0  # milliseconds for which the provider asks to be left alone


@dataclass
class _Model:
    provider: str
    price: Price
    route: dict[str, Any]
    info: dict[str, Any]
    thinks: bool
    plain: bool = False  # whether to leave out the options that not every server knows
    router: Any = None


class Models:
    """Raises `SetupError` for a model that can't be called, or whose cost can't be bounded."""

    def __init__(
        self,
        names: Sequence[str],
        *,
        timeout: float,
        base_url: str | None = None,
        api_key: str | None = None,
        price: tuple[Decimal, Decimal] | None = None,
    ) -> None:
        self.timeout = timeout
        self._resolve = partial(_resolve, base_url=base_url, api_key=api_key, price=price)
        self._models = {name: _routed(name, self._resolve(name), timeout) for name in names}
        self._providers = frozenset(model.provider for model in self._models.values()).union(_KEYS)
        if base_url and not any("api_base" in model.route for model in self._models.values()):
            raise SetupError("VITTO_MODEL_BASE_URL is set, but no model uses it. Name that server's as openai/NAME.")

    def add(self, name: str) -> None:
        """For a name that a request brings. It must lead to no new address, and to no call at a price of its own."""
        if name in self._models:
            return
        if not _PLAIN_NAME.fullmatch(name):
            raise SetupError("A model's name has letters, digits and `_.:@-`, in parts that a single `/` divides.")
        if len(self._models) >= _MOST_MODELS:
            raise SetupError(f"This worker has been given {_MOST_MODELS} models, and takes no more until it restarts.")
        self._models[name] = _routed(name, self._resolve(name, providers=self._providers), self.timeout)

    def request(self, name: str, question: Question) -> Request:
        """No token is shorter than a byte, which bounds the input whatever the tokenizer."""
        model = self._models[name]
        output_tokens = question.reply_tokens + THINKING_TOKENS * model.thinks
        output_tokens = min(output_tokens, model.info.get("max_output_tokens") or output_tokens)
        options = {"messages": question.messages} | ({} if model.plain else _refinements(model, question))
        input_tokens = len(encode(options)) + _FRAMING_TOKENS + _SCHEMA_TOKENS.get(model.provider, 0)
        return Request(name, options | {"max_tokens": output_tokens}, model.price.most(input_tokens, output_tokens))

    def price(self, name: str) -> Price:
        return self._models[name].price

    def usual_cost(self, name: str, question: Question) -> int:
        """At four bytes a token, with a reply that takes a quarter of its limit."""
        model = self._models[name]
        output_tokens = (question.reply_tokens + THINKING_TOKENS * model.thinks) // 4
        return model.price.most(len(encode(question.messages)) // 4, output_tokens)

    async def call(self, request: Request) -> Attempt:
        """An attempt that may have been billed, and doesn't say for what, costs the most that it can."""
        model = self._models[request.model]
        try:
            async with asyncio.timeout(self.timeout):
                response = await model.router.acompletion(model=request.model, **request.options)
            choice, usage = response.choices[0], getattr(response, "usage", None)
            counted = usage is not None and usage.prompt_tokens > 0 and usage.completion_tokens > 0
            cost = model.price.of(usage) if counted else request.most
        except Exception as error:
            attempt = _failed(error, request.most)
            if attempt.outage == "refused":
                model.plain = "response_format" in request.options
            return attempt
        if choice.finish_reason == "length":
            model.thinks = True
            return Attempt(cost, choice.message.content or "", fault="the reply was cut off at its limit")
        return Attempt(cost, choice.message.content or "")


def _refinements(model: _Model, question: Question) -> dict[str, Any]:
    if question.schema is None:
        return {}
    options: dict[str, Any] = {"response_format": _response_format(model, question.schema)}
    if not model.info.get("supports_reasoning"):
        return options | {"temperature": 0}
    # Where reasoning is off by default, naming an effort would switch it on.
    if model.provider in ("openai", "gemini") or model.info.get("thinking_on_by_default"):
        options["reasoning_effort"] = "low"
    return options | {"drop_params": True}


def _response_format(model: _Model, schema: dict[str, Any] | type[BaseModel]) -> Any:
    if model.provider == "deepseek":  # it takes no schema, and LiteLLM passes one on unchanged
        return {"type": "json_object"}
    if isinstance(schema, dict):
        return {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": schema}}
    return _litellm().utils.type_to_response_format_param(schema)


def _failed(error: Exception, most: int) -> Attempt:
    litellm, detail = _litellm(), f"{type(error).__name__}: {error}"
    if isinstance(error, litellm.ContextWindowExceededError):
        return Attempt(0, fault="the text is too long for the model", detail=detail)
    if isinstance(error, litellm.ContentPolicyViolationError):
        return Attempt(most, fault="the provider's content filter refused the text", detail=detail)
    # Only the HTTP library's own error can show that nothing was billed. LiteLLM makes up a status for any other.
    cause: Any = _http_error(error)
    if type(cause).__name__ in ("ConnectError", "ConnectTimeout"):
        return Attempt(0, outage="unreachable", detail=detail)
    if isinstance(error, TimeoutError | litellm.Timeout):
        return Attempt(most, outage="timeout", detail=detail)
    status = cause.response.status_code if hasattr(cause, "response") else 500
    if 400 <= status < 500:
        return Attempt(0, outage=_REFUSALS.get(status, "refused"), detail=detail, retry_after=_retry_after(cause))
    return Attempt(most, outage="server-error", detail=detail, retry_after=_retry_after(cause))


def _retry_after(error: Any) -> int:
    """Providers give it in seconds, and never as the date that HTTP allows too."""
    seconds = error.response.headers.get("retry-after", "") if hasattr(error, "response") else ""
    return round(float(seconds) * 1000) if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", seconds) else 0


def _http_error(error: BaseException | None) -> BaseException | None:
    """The last error of httpx behind this one. It goes by name, since OpenAI's client has an httpx of its own."""
    while error is not None and not isinstance(error, asyncio.CancelledError):
        if any(kind.__module__.startswith("httpx") for kind in type(error).__mro__):
            return error
        error = error.__cause__ or error.__context__
    return None


def _routed(name: str, model: _Model, timeout: float) -> _Model:
    deployment = {"model_name": name, "litellm_params": model.route | {"max_retries": 0}}
    options = {"num_retries": 0, "max_fallbacks": 0, "disable_cooldowns": True, "timeout": timeout}
    model.router = _litellm().Router([deployment], **options)
    return model


def _resolve(
    name: str,
    base_url: str | None,
    api_key: str | None,
    price: tuple[Decimal, Decimal] | None,
    providers: frozenset[str] | None = None,
) -> _Model:
    """With `providers`, the name is not from the settings. It must be theirs, and listed with a price if hosted."""
    litellm, prefix = _litellm(), name.partition("/")[0]
    route: dict[str, Any] = {"model": name}
    if base_url and (prefix == "openai" or "/" not in name or prefix not in litellm.provider_list):
        # The key is never OPENAI_API_KEY, which LiteLLM would otherwise hand to that server.
        route = {"model": f"openai/{name.removeprefix('openai/')}", "api_base": base_url, "api_key": api_key or "none"}
    unknown = SetupError(f"The model {name} is not set up here. Add it to VITTO_MODELS.")
    if providers and "api_base" not in route and prefix in litellm.provider_list and prefix not in providers:
        raise unknown  # for some providers, merely resolving a name calls out
    try:
        bare, provider = litellm.get_llm_provider(route["model"])[:2]
    except litellm.BadRequestError:
        raise SetupError(
            f"LiteLLM knows no provider for the model {name}. Name one, as in anthropic/claude-haiku-4-5, "
            "or set VITTO_MODEL_BASE_URL for an OpenAI-compatible server."
        ) from None
    keys = () if "api_key" in route else _KEYS.get(provider, ())
    if keys and not any(map(os.environ.get, keys)):
        raise SetupError(f"The model {name} needs a key. Set {keys[0]}.")

    listed = (litellm.model_cost.get(key, {}) for key in (f"{provider}/{bare}", route["model"], bare))
    info: dict[str, Any] = next(
        (entry for entry in listed if entry.get("litellm_provider", "").startswith(provider)), {}
    )
    listed_price = ListedPrice(litellm, route["model"], info)
    thinks = bool(info.get("supports_reasoning"))
    if providers and "api_base" not in route and not (provider in providers and info and listed_price.is_known):
        raise unknown
    if info and listed_price.is_known and not (price and "api_base" in route):
        return _Model(provider, listed_price, route, info, thinks)
    if price is None:
        raise SetupError(
            f"LiteLLM has no price for the model {name}, so the daily budget couldn't hold. Set VITTO_MODEL_PRICE "
            "to its dollars per million tokens in and out, such as 0.15,0.60, or to 0,0 if it is free."
        )
    return _Model(provider, SetPrice(*price), route, info, thinks)


@cache
def _litellm() -> Any:
    """It takes seconds to import, and by default would fetch a price list and read `.env`."""
    os.environ.update(LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_MODE="PRODUCTION")
    os.environ.update(LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True")
    import litellm

    litellm.suppress_debug_info = litellm.turn_off_message_logging = True
    # It sends a request again after a `ConnectError`. Only over httpx does that prove that nothing was sent.
    litellm.disable_aiohttp_transport = True
    return litellm
