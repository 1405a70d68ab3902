"""Settings, from the environment and from `vitto.toml`."""

import json
import os
import tomllib
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from platformdirs import user_data_path
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from vitto.errors import InvalidError, SetupError
from vitto.schemas.costs import DOLLAR
from vitto.schemas.policy import Defaults, Policy
from vitto.schemas.wire import explain

POLICY_FILE = Path("vitto.toml")

_READ_ELSEWHERE = {"VITTO_POLICY", "VITTO_URL", "VITTO_TOKEN", "VITTO_MAVEN_URL"}
_NOT_SUPPORTED = {
    "VITTO_QDRANT_URL": "Qdrant runs in process",
    "VITTO_REDIS_URL": "Redis is not used",
}


def _names(value: Any) -> Any:
    return tuple(dict.fromkeys(value.replace(",", " ").split())) if isinstance(value, str) else value


def _pair(value: Any) -> Any:
    pair = [part.strip().removeprefix("$") for part in value.split(",")] if isinstance(value, str) else value
    if len(pair) != 2:
        raise ValueError("write it as IN,OUT in dollars per million tokens, such as 0.15,0.60")
    return pair


_Names = Annotated[tuple[str, ...], BeforeValidator(_names)]
_Dollars = Annotated[Decimal, Field(ge=0, le=10**9)]
_Price = Annotated[tuple[_Dollars, _Dollars], BeforeValidator(_pair)]


class Settings(BaseModel, frozen=True, validate_by_name=True, extra="forbid"):
    data_dir: Path = Field(default_factory=lambda: user_data_path("vitto"), alias="VITTO_DATA_DIR")
    kafka: str | None = Field(None, alias="VITTO_KAFKA")
    kafka_port: Annotated[int, Field(ge=1, le=65534)] = Field(19092, alias="VITTO_KAFKA_PORT")
    input_retention_days: Annotated[float, Field(ge=0, le=36_500)] = Field(0, alias="VITTO_INPUT_RETENTION_DAYS")
    models: _Names = Field((), alias="VITTO_MODELS")
    judge_models: _Names = Field((), alias="VITTO_JUDGE_MODELS")
    model_base_url: Annotated[str | None, Field(pattern="^https?://")] = Field(None, alias="VITTO_MODEL_BASE_URL")
    model_api_key: str | None = Field(None, alias="VITTO_MODEL_API_KEY", repr=False)
    model_price: _Price | None = Field(None, alias="VITTO_MODEL_PRICE")
    model_concurrency: Annotated[int, Field(ge=1, le=128)] = Field(8, alias="VITTO_MODEL_CONCURRENCY")
    model_timeout: Annotated[float, Field(gt=0, le=3600)] = Field(60, alias="VITTO_MODEL_TIMEOUT")
    daily_budget_usd: _Dollars = Field(Decimal(5), alias="VITTO_DAILY_BUDGET_USD")
    self_learning: bool = Field(True, alias="TRAINING_SELF_LEARNING_ENABLED")
    own_agent: str = Field("vitto-super-agent", alias="VITTO_OWN_AGENT")
    admin_token: str | None = Field(None, alias="VITTO_ADMIN_TOKEN", repr=False)
    agent_token: str | None = Field(None, alias="VITTO_AGENT_TOKEN", repr=False)
    read_token: str | None = Field(None, alias="VITTO_READ_TOKEN", repr=False)
    policy: Policy = Policy()
    warnings: tuple[str, ...] = ()

    @property
    def defaults(self) -> Defaults:
        judges, models = self.judge_models or self.models, self.models or self.judge_models
        budget = int(self.daily_budget_usd * DOLLAR)
        return Defaults(self.policy, self.self_learning, judges, budget, models, self.own_agent)


def load(environment: Mapping[str, str] = os.environ, policy_file: Path = POLICY_FILE) -> Settings:
    """An empty variable counts as unset. `VITTO_POLICY` overrides the file, key by key."""
    given = {name: value for name, value in environment.items() if value.strip()}
    names = {field.alias for field in Settings.model_fields.values() if field.alias}
    known = names | _READ_ELSEWHERE | _NOT_SUPPORTED.keys()
    if unknown := sorted(name for name in given if name.startswith("VITTO_") and name not in known):
        listed = ", ".join(sorted(names | _READ_ELSEWHERE))
        raise SetupError(f"{unknown[0]} is not a setting. The settings are {listed}.")
    policy = _overridden(Policy(), _file_policy(policy_file), str(policy_file))
    try:
        policy = _overridden(policy, json.loads(given.get("VITTO_POLICY", "{}")), "VITTO_POLICY")
    except json.JSONDecodeError as error:
        raise SetupError(f'VITTO_POLICY is not JSON: {error}. Write it as {{"perHour": 20}}.') from None
    warnings = [
        f"{name} has no effect in this version: {why}." for name, why in _NOT_SUPPORTED.items() if name in given
    ]
    if "VITTO_KAFKA" in given and "VITTO_INPUT_RETENTION_DAYS" in given:
        raise SetupError(
            "VITTO_INPUT_RETENTION_DAYS is for the built-in Kafka. On your own, set the topics' retention.ms."
        )
    values = {name: given[name] for name in names if name in given}
    try:
        return Settings.model_validate({**values, "policy": policy, "warnings": warnings})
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
