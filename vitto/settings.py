"""Settings, from the environment and from `vitto.toml`."""

import json
import os
import tomllib
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import BaseModel, BeforeValidator, Field, FilePath, PositiveInt, ValidationError, model_validator

from vitto.errors import InvalidError, SetupError
from vitto.schemas.costs import DOLLAR
from vitto.schemas.policy import MOST_AGENTS, MOST_SCOPES, Defaults, Policy
from vitto.schemas.wire import explain

POLICY_FILE = Path("vitto.toml")

_READ_ELSEWHERE = {"VITTO_POLICY", "VITTO_URL", "VITTO_TOKEN", "VITTO_MAVEN_URL", "VITTO_REVIEWER"}


def _names(value: Any) -> Any:
    return tuple(dict.fromkeys(value.replace(",", " ").split())) if isinstance(value, str) else value


def _pair(value: Any) -> Any:
    pair = [part.strip().removeprefix("$") for part in value.split(",")] if isinstance(value, str) else value
    if len(pair) != 2:
        raise ValueError("write it as IN,OUT in dollars per million tokens, such as 0.15,0.60")
    return pair


_Few = Annotated[int, Field(ge=1, le=100)]
_Protocol = Annotated[Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"], BeforeValidator(str.upper)]
_Mechanism = Annotated[Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"], BeforeValidator(str.upper)]
_Names = Annotated[tuple[str, ...], BeforeValidator(_names)]
_Dollars = Annotated[Decimal, Field(ge=0, le=10**9)]
_Price = Annotated[tuple[_Dollars, _Dollars], BeforeValidator(_pair)]


class Settings(BaseModel, frozen=True, validate_by_name=True, extra="forbid"):
    data_dir: Path = Field(default_factory=lambda: user_data_path("vitto"), alias="VITTO_DATA_DIR")
    kafka: str | None = Field(None, alias="VITTO_KAFKA")
    kafka_port: Annotated[int, Field(ge=1, le=65534)] = Field(19092, alias="VITTO_KAFKA_PORT")
    kafka_protocol: _Protocol | None = Field(None, alias="VITTO_KAFKA_PROTOCOL")
    kafka_mechanism: _Mechanism = Field("SCRAM-SHA-512", alias="VITTO_KAFKA_SASL_MECHANISM")
    kafka_username: str | None = Field(None, alias="VITTO_KAFKA_USERNAME")
    kafka_password: str | None = Field(None, alias="VITTO_KAFKA_PASSWORD", repr=False)
    kafka_ca_file: FilePath | None = Field(None, alias="VITTO_KAFKA_CA_FILE")
    kafka_cert_file: FilePath | None = Field(None, alias="VITTO_KAFKA_CERT_FILE")
    kafka_key_file: FilePath | None = Field(None, alias="VITTO_KAFKA_KEY_FILE")
    kafka_replicas: _Few | None = Field(None, alias="VITTO_KAFKA_REPLICAS")
    kafka_min_insync_replicas: _Few | None = Field(None, alias="VITTO_KAFKA_MIN_INSYNC_REPLICAS")
    topic_prefix: Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{0,200}$")] = Field("", alias="VITTO_TOPIC_PREFIX")
    read_only: bool = Field(False, alias="VITTO_READ_ONLY")
    qdrant_url: Annotated[str | None, Field(pattern="^https?://")] = Field(None, alias="VITTO_QDRANT_URL", repr=False)
    qdrant_api_key: str | None = Field(None, alias="VITTO_QDRANT_API_KEY", repr=False)
    redis_url: Annotated[str | None, Field(pattern="^rediss?://")] = Field(None, alias="VITTO_REDIS_URL", repr=False)
    log_format: Literal["text", "json"] = Field("text", alias="VITTO_LOG_FORMAT")
    max_agents: PositiveInt = Field(MOST_AGENTS, alias="VITTO_MAX_AGENTS")
    max_scopes: PositiveInt = Field(MOST_SCOPES, alias="VITTO_MAX_SCOPES")
    input_retention_days: Annotated[float, Field(ge=0, le=36_500)] = Field(0, alias="VITTO_INPUT_RETENTION_DAYS")
    models: _Names = Field((), alias="VITTO_MODELS")
    judge_models: _Names = Field((), alias="VITTO_JUDGE_MODELS")
    model_base_url: Annotated[str | None, Field(pattern="^https?://")] = Field(None, alias="VITTO_MODEL_BASE_URL")
    model_api_key: str | None = Field(None, alias="VITTO_MODEL_API_KEY", repr=False)
    model_price: _Price | None = Field(None, alias="VITTO_MODEL_PRICE")
    model_concurrency: Annotated[int, Field(ge=1, le=128)] = Field(8, alias="VITTO_MODEL_CONCURRENCY")
    model_timeout: Annotated[float, Field(gt=0, le=3600)] = Field(60, alias="VITTO_MODEL_TIMEOUT")
    model_rpm: PositiveInt | None = Field(None, alias="VITTO_MODEL_RPM")
    model_tpm: PositiveInt | None = Field(None, alias="VITTO_MODEL_TPM")
    daily_budget_usd: _Dollars = Field(Decimal(5), alias="VITTO_DAILY_BUDGET_USD")
    self_learning: bool = Field(True, alias="TRAINING_SELF_LEARNING_ENABLED")
    own_agent: str = Field("vitto-super-agent", alias="VITTO_OWN_AGENT")
    admin_token: str | None = Field(None, alias="VITTO_ADMIN_TOKEN", repr=False)
    agent_token: str | None = Field(None, alias="VITTO_AGENT_TOKEN", repr=False)
    read_token: str | None = Field(None, alias="VITTO_READ_TOKEN", repr=False)
    policy: Policy = Policy()

    @model_validator(mode="after")
    def _fits_its_kafka(self) -> Self:
        given = {name for name in self.model_fields_set if name.startswith("kafka_")} - {"kafka_port"}
        if given and self.kafka is None:
            raise ValueError(f"{Settings.model_fields[min(given)].alias} is for your own Kafka. Set VITTO_KAFKA too.")
        if self.kafka and "input_retention_days" in self.model_fields_set:
            raise ValueError(
                "VITTO_INPUT_RETENTION_DAYS is for the built-in Kafka. On your own, set the topics' retention.ms."
            )
        return self

    @property
    def secrets(self) -> list[str]:
        """What no log may hold."""
        urls = filter(None, [self.redis_url, self.qdrant_url, self.model_base_url])
        keys = self.kafka_password, self.qdrant_api_key, self.model_api_key
        tokens = self.admin_token, self.agent_token, self.read_token
        return [secret.strip() for secret in (*keys, *tokens, *(urlsplit(url).password for url in urls)) if secret]

    @property
    def defaults(self) -> Defaults:
        judges, models = self.judge_models or self.models, self.models or self.judge_models
        budget = int(self.daily_budget_usd * DOLLAR)
        return Defaults(
            self.policy, self.self_learning, judges, budget, models, self.own_agent, self.max_agents, self.max_scopes
        )


def load(environment: Mapping[str, str] = os.environ, policy_file: Path = POLICY_FILE) -> Settings:
    """An empty variable counts as unset. `VITTO_POLICY` overrides the file, key by key."""
    given = {name: value for name, value in environment.items() if value.strip()}
    names = {field.alias for field in Settings.model_fields.values() if field.alias}
    known = names | _READ_ELSEWHERE
    if unknown := sorted(name for name in given if name.startswith("VITTO_") and name not in known):
        listed = ", ".join(sorted(names | _READ_ELSEWHERE))
        raise SetupError(f"{unknown[0]} is not a setting. The settings are {listed}.")
    policy = _overridden(Policy(), _file_policy(policy_file), str(policy_file))
    try:
        policy = _overridden(policy, json.loads(given.get("VITTO_POLICY", "{}")), "VITTO_POLICY")
    except json.JSONDecodeError as error:
        raise SetupError(f'VITTO_POLICY is not JSON: {error}. Write it as {{"perHour": 20}}.') from None
    values = {name: given[name] for name in names if name in given}
    try:
        return Settings.model_validate({**values, "policy": policy})
    except ValidationError as error:
        raise SetupError(f"A setting is wrong. {explain(error)}") from None


def _file_policy(path: Path) -> Any:
    """The keys may stand at the top of the file, or under `[policy]`."""
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise SetupError(f"{path} can't be read: {error}") from None
    return document["policy"] if document.keys() == {"policy"} else document


def _overridden(policy: Policy, overrides: Any, where: str) -> Policy:
    if not isinstance(overrides, dict):
        raise SetupError(f"{where} must hold the policy's keys and their values.")
    try:
        return policy.overridden(overrides)
    except InvalidError as error:
        raise SetupError(f"{where}: {error}") from None
