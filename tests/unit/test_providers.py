"""What Vitto assumes of each provider, checked on what the real LiteLLM sends and makes of the replies."""

import asyncio
import json
import socket
import threading
from decimal import Decimal

import pytest

from tests.model_server import Failure, Reply, grades
from vitto.adapters.models import THINKING_TOKENS, Models, Question
from vitto.errors import SetupError
from vitto.formats import rubric
from vitto.schemas.content import Text

QUESTION = Question(rubric.question(Text("Add 2 and 2.", "4"), [], "mark"), rubric.SCHEMA, 400)
CLAUDE, GPT, GEMINI, DEEPSEEK = "claude-haiku-4-5", "gpt-4o-mini", "gemini/gemini-2.5-flash", "deepseek/deepseek-chat"
THINKERS = ["claude-haiku-5-5", "gpt-5-mini", GEMINI, "deepseek/deepseek-reasoner"]
PROVIDERS = [CLAUDE, GPT, GEMINI, DEEPSEEK]
FREE = Decimal(0), Decimal(0)


@pytest.fixture
def point_at(monkeypatch):
    def point(url):
        for provider in ("ANTHROPIC", "OPENAI", "GEMINI", "DEEPSEEK"):
            monkeypatch.setenv(f"{provider}_API_KEY", f"{provider.lower()}-key")
            monkeypatch.setenv(f"{provider}_API_BASE", url)
            monkeypatch.setenv(f"{provider}_BASE_URL", url)

    return point


@pytest.fixture(autouse=True)
def every_provider_is_the_scripted_one(point_at, model):
    point_at(model.url)


def call(name, times=1, timeout=30, **options):
    """The last request and its attempt."""

    async def calls():
        for _ in range(times):
            request = models.request(name, QUESTION)
            attempt = await models.call(request)
        return request, attempt

    models = Models([name], timeout=timeout, **options)
    return asyncio.run(calls())


def output_limit(body):
    return body.get("max_tokens") or body.get("max_completion_tokens") or body["generationConfig"]["max_output_tokens"]


@pytest.mark.parametrize("name", [*PROVIDERS, *THINKERS])
def test_a_reply_is_read_and_costs_less_than_its_grant(model, name):
    request, attempt = call(name)
    assert (attempt.reply, attempt.outage, attempt.fault) == (grades(9), None, None)
    assert 0 < attempt.cost < request.most
    assert len(model.calls) == 1


@pytest.mark.parametrize(
    ("name", "schema_in"),
    [
        (CLAUDE, lambda body: (body.get("output_format") or body["output_config"]["format"])["schema"]),
        (GPT, lambda body: body["response_format"]["json_schema"]["schema"]),
        (GEMINI, lambda body: body["generationConfig"]["response_json_schema"]),
    ],
)
def test_the_provider_is_given_the_schema(model, name, schema_in):
    call(name)
    assert schema_in(model.calls[0].body)["required"] == rubric.SCHEMA["required"]


def test_deepseek_is_asked_for_json_without_a_schema(model):
    call(DEEPSEEK)
    assert model.calls[0].body["response_format"] == {"type": "json_object"}
    assert "JSON" in model.calls[0].text  # it refuses that format unless the prompt has the word


@pytest.mark.parametrize("name", THINKERS)
def test_a_model_that_reasons_gets_room_for_it_and_no_temperature(model, name):
    request, _ = call(name)
    body = model.calls[0].body
    assert output_limit(body) == request.options["max_tokens"] == 400 + THINKING_TOKENS
    assert "temperature" not in json.dumps(body)


def test_reasoning_that_is_off_by_default_stays_off(model):
    call(CLAUDE)
    assert "thinking" not in model.calls[0].body


@pytest.mark.parametrize("name", THINKERS)
def test_thoughts_that_fill_the_limit_are_billed_and_are_no_reply(model, name):
    _, short = call(name)
    model.script = lambda call: Reply(None, "length", reasoning=grades(9), tokens=output_limit(call.body))
    request, attempt = call(name)
    assert (attempt.reply, attempt.fault) == ("", "the reply was cut off at its limit")
    assert 5 * short.cost < attempt.cost <= request.most


@pytest.mark.parametrize("name", PROVIDERS)
@pytest.mark.parametrize(
    ("status", "outage", "billed"),
    [
        (400, "refused", False),
        (401, "unauthorized", False),
        (404, "refused", False),
        (429, "rate-limited", False),
        (500, "server-error", True),
        (529, "server-error", True),
        (None, "server-error", True),
    ],
)
def test_a_failure_is_one_request_and_counts_in_full_if_it_may_be_billed(model, name, status, outage, billed):
    model.script = lambda _: Failure(status)
    request, attempt = call(name)
    assert (attempt.outage, attempt.cost, len(model.calls)) == (outage, request.most if billed else 0, 1)


@pytest.mark.parametrize("name", PROVIDERS)
def test_a_server_that_cannot_be_reached_costs_nothing(point_at, name):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        point_at(f"http://127.0.0.1:{reserved.getsockname()[1]}")
        _, attempt = call(name)
    assert (attempt.outage, attempt.cost) == ("unreachable", 0)


@pytest.mark.parametrize("name", PROVIDERS)
def test_a_call_that_hangs_ends_and_counts_in_full(model, name):
    released = threading.Event()
    model.script = lambda _: released.wait(30) and grades(9)
    request, attempt = call(name, timeout=0.3)
    released.set()
    assert (attempt.outage, attempt.cost) == ("timeout", request.most)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        (CLAUDE, "prompt is too long: 210000 tokens > 200000 maximum"),
        (GPT, "This model's maximum context length is 128000 tokens."),
        (GEMINI, "The input token count (2000000) exceeds the maximum number of tokens allowed (1048576)."),
        (DEEPSEEK, "This model's maximum context length is 131072 tokens."),
    ],
)
def test_a_text_that_is_too_long_is_no_outage(model, name, message):
    model.script = lambda _: Failure(400, message)
    _, attempt = call(name)
    assert (attempt.outage, attempt.fault) == (None, "the text is too long for the model")


def test_a_reply_without_usage_counts_in_full(model):
    model.script = lambda _: Reply(grades(9), usage=False)
    request, attempt = call(GPT)
    assert (attempt.reply, attempt.cost) == (grades(9), request.most)


def test_a_server_that_refuses_the_schema_is_asked_without_it(model):
    model.script = lambda call: Failure(400) if {"response_format", "temperature"} & call.body.keys() else grades(9)
    _, attempt = call("local", times=3, base_url=model.url, price=FREE)
    assert attempt.reply == grades(9)
    assert ["response_format" in each.body for each in model.calls] == [True, False, False]


@pytest.mark.parametrize("name", ["local", "openai/local", "Qwen/Qwen3-8B", "openai/gpt-4o-mini"])
@pytest.mark.parametrize("key", [None, "own-key"])
def test_a_compatible_server_gets_its_own_key_and_never_openais(model, name, key):
    call(name, base_url=f"{model.url}/own", api_key=key, price=FREE)
    (sent,) = model.calls
    assert (sent.path, sent.body["model"]) == ("/own/chat/completions", name.removeprefix("openai/"))
    assert sent.headers["authorization"] == f"Bearer {key or 'none'}"


def test_the_price_that_is_set_does_not_make_a_listed_model_free(model):
    models = Models([f"anthropic/{CLAUDE}", "local"], timeout=30, base_url=model.url, price=FREE)
    assert models.request(f"anthropic/{CLAUDE}", QUESTION).most > models.request("local", QUESTION).most == 0


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("nonesuch", {}, "knows no provider"),
        ("anthropic/claude-haiku-4-5", {"base_url": "http://127.0.0.1:1"}, "no model uses it"),
    ],
)
def test_a_model_that_cannot_be_called_stops_the_start(name, options, message):
    with pytest.raises(SetupError, match=message):
        Models([name], timeout=30, **options)


def test_a_missing_key_is_named(monkeypatch):
    monkeypatch.delenv("DEEPSEEK_API_KEY")
    with pytest.raises(SetupError, match="Set DEEPSEEK_API_KEY"):
        Models([DEEPSEEK], timeout=30)


@pytest.mark.parametrize(
    "name",
    [
        "huggingface/http://127.0.0.1:9/v1",
        "gemini/../../files",
        "gemini/a?key=b",
        "ollama/llama3",
        "azure/gpt-4o",
        "openai/unlisted-and-dear",
    ],
)
def test_a_request_cannot_name_another_address_or_a_model_with_no_price(name):
    with pytest.raises(SetupError, match=r"VITTO_MODELS|A model's name"):
        Models([GPT], timeout=1, price=FREE).add(name)


def test_a_request_may_name_a_listed_model_at_its_listed_price():
    models = Models([GPT], timeout=1, price=FREE)
    models.add(CLAUDE)
    assert models.request(CLAUDE, QUESTION).most > 0


@pytest.mark.parametrize("name", PROVIDERS)
def test_the_providers_retry_after_is_read(model, name):
    model.script = lambda call: Failure(429, retry_after="20")
    assert call(name)[1].retry_after == 20_000
