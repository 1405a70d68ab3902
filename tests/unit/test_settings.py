from pathlib import Path

import pytest

from vitto.errors import SetupError
from vitto.settings import load


@pytest.fixture
def toml(tmp_path):
    return tmp_path / "vitto.toml"


def test_the_defaults_are_the_contracts(toml):
    settings = load({"HOME": "/home/someone", "VITTO_KAFKA": " "}, toml)
    assert (settings.kafka, settings.kafka_port, settings.daily_budget_usd) == (None, 19092, 5)
    assert settings.defaults.self_learning
    assert settings.policy.model_dump() == {
        "acceptScore": 7,
        "reviewScore": 5,
        "duplicateThreshold": 0.92,
        "perHour": 10,
        "perDay": 50,
        "poolSize": 1500,
        "reviewQueueSize": 200,
        "contextTokens": 4000,
        "maxSelfLearnedShare": 0.3,
        "maxTopicShare": 0.2,
        "starterAllowance": 10,
        "trustVerifiedOutcomes": False,
        "holdoutShare": 0.1,
        "decisionConfidence": 0.9,
    }


@pytest.mark.parametrize(
    ("variable", "text", "field", "value"),
    [
        ("VITTO_DATA_DIR", "/srv/vitto", "data_dir", Path("/srv/vitto")),
        ("VITTO_KAFKA", "a:9092,b:9092", "kafka", "a:9092,b:9092"),
        ("VITTO_KAFKA_PORT", "29092", "kafka_port", 29092),
        ("VITTO_DAILY_BUDGET_USD", "0.5", "daily_budget_usd", 0.5),
        ("TRAINING_SELF_LEARNING_ENABLED", "false", "self_learning", False),
        ("TRAINING_SELF_LEARNING_ENABLED", "0", "self_learning", False),
        ("VITTO_READ_TOKEN", "sesame", "read_token", "sesame"),
    ],
)
def test_a_variable_sets_its_setting(toml, variable, text, field, value):
    assert getattr(load({variable: text}, toml), field) == value


@pytest.mark.parametrize("heading", ["", "[policy]\n", "\ufeff"])
def test_vitto_policy_overrides_the_file_key_by_key(toml, heading):
    toml.write_text(f"{heading}perHour = 1\nper_day = 2\n", encoding="utf-8")
    policy = load({"VITTO_POLICY": '{"per_hour": 3}'}, toml).policy
    assert (policy.per_hour, policy.per_day, policy.pool_size) == (3, 2, 1500)


@pytest.mark.parametrize(
    ("variable", "text", "cause"),
    [
        ("VITTO_KAFAK", "a:9092", "VITTO_KAFKA"),
        ("VITTO_KAFKA_PORT", "70000", "65534"),
        ("VITTO_DAILY_BUDGET_USD", "nan", "finite"),
        ("TRAINING_SELF_LEARNING_ENABLED", "perhaps", "boolean"),
        ("VITTO_POLICY", "perHour=3", "not JSON"),
        ("VITTO_POLICY", "[]", "keys"),
        ("VITTO_POLICY", '{"perWeek": 3}', "perWeek"),
        ("VITTO_POLICY", '{"maxTopicShare": 20}', "maxTopicShare"),
    ],
)
def test_a_wrong_variable_is_named_with_its_fault(toml, variable, text, cause):
    with pytest.raises(SetupError, match=f"{variable}.*{cause}"):
        load({variable: text}, toml)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("perWeek = 3", "perWeek"), ("[policy]\nperHour = -1", "perHour"), ("perHour =", "read"), ("policy = 3", "keys")],
)
def test_a_wrong_file_is_named_with_its_fault(toml, text, cause):
    toml.write_text(text)
    with pytest.raises(SetupError, match=f"vitto.toml.*{cause}"):
        load({}, toml)


def test_kafkas_login_needs_a_kafka_of_your_own(toml):
    with pytest.raises(SetupError, match="VITTO_KAFKA_USERNAME is for your own Kafka"):
        load({"VITTO_KAFKA_USERNAME": "vitto"}, toml)


def test_no_secret_shows_in_the_settings(toml):
    given = {"VITTO_KAFKA": "k:1", "VITTO_KAFKA_PASSWORD": "first", "VITTO_REDIS_URL": "redis://:second@r"}
    settings = load(given, toml)
    assert settings.secrets == ["first", "second"]
    assert not any(secret in repr(settings) for secret in settings.secrets)


def test_tokens_are_not_printed(toml):
    tokens = dict.fromkeys(["VITTO_ADMIN_TOKEN", "VITTO_AGENT_TOKEN", "VITTO_READ_TOKEN"], "sesame")
    assert "sesame" not in repr(load(tokens, toml))
