"""A config of the study file: a model, its request settings, and the strategy or program that calls it."""

import os
import re
from functools import cached_property
from ipaddress import ip_address
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, JsonValue, field_validator, model_validator

from ecet.errors import EcetError
from ecet.localization.catalog import Message
from ecet.study.prices import Price, get_requested_tier
from ecet.study.providers import PROVIDER_ALIASES, PROVIDERS, Provider, find_provider
from ecet.study.templates import list_template_variables
from ecet.study.validation import StudyTable, reject_secrets, validate_choice

STRATEGIES = ["single", "retry", "workflow", "agent", "supervisor"]
# In these, each request extends the messages of the previous one.
MULTI_TURN_STRATEGIES = ("retry", "workflow", "agent")
# Request fields that cost accounting depends on, each with the study key to set instead.
RESERVED_REQUEST_FIELDS = {
    "model": "model",
    "messages": "system",
    "stream": "stream",
    **dict.fromkeys(("max_tokens", "max_completion_tokens"), "max_tokens"),
    **dict.fromkeys(("n", "best_of"), "trials"),
}
# These select the account that is billed. They hold no credential and change no reply, so they are not stored.
_ACCOUNT_HEADERS = ["anthropic-workspace-id", "openai-organization", "openai-project", "x-dashscope-workspace"]
PLUGIN_NAME_PATTERN = re.compile(r".+\.py:\w+")
# A program builds its own requests, so these would have no effect.
_KEYS_UNUSED_BY_COMMAND = {"temperature", "reasoning_effort", "system", "extra", "stream", "strategy", "options"}

PromptTemplate = Annotated[str, AfterValidator(lambda template: list_template_variables(template) and template)]


class Config(StudyTable):
    """A `[[configs]]` table. One that only provides a price for a log needs no `model`."""

    name: str = Field(min_length=1)
    model: str | None = None
    provider: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    headers: dict[str, str] = Field(default_factory=dict)
    protocol: str = Field(
        default_factory=lambda data: find_provider(data.get("provider"), data.get("base_url")).protocol
    )
    max_tokens: int = Field(default=4096, ge=1)
    cap_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    temperature: float | None = Field(default=None, ge=0)
    reasoning_effort: str | None = None
    system: str | None = None
    template: PromptTemplate | None = None
    extra: dict[str, JsonValue] = Field(default_factory=dict)
    stream: bool = False
    batch: bool = False
    strategy: str = "single"
    options: dict[str, JsonValue] = Field(default_factory=dict)
    command: list[str] | None = Field(default=None, min_length=1)
    concurrency: int | None = Field(default=None, ge=1)
    price: Price | None = None
    grid: dict[str, JsonValue] = Field(default_factory=dict)  # after grid expansion, the label of each factor

    @field_validator("name", "model", mode="before")
    @classmethod
    def _normalize_whitespace(cls, name: Any) -> Any:
        return " ".join(name.split()) if isinstance(name, str) else name

    @field_validator("provider")
    @classmethod
    def _validate_provider(cls, name: str) -> str:
        return validate_choice(PROVIDER_ALIASES.get(name.strip().lower(), name), list(PROVIDERS), "provider")

    @field_validator("strategy")
    @classmethod
    def _validate_strategy(cls, name: str) -> str:
        choices = [*STRATEGIES, "FILE.py:FUNCTION"]
        return name if PLUGIN_NAME_PATTERN.fullmatch(name) else validate_choice(name, choices, "strategy")

    @field_validator("base_url")
    @classmethod
    def _validate_base_url(cls, url: str) -> str:
        if re.search(r"[@?#]", url):
            raise EcetError(Message("study.secret_in_url"))
        match = re.fullmatch(r"https?://([\w.-]+|\[[0-9a-f:]+\])(?::(\d+))?(/\S*)?", url.strip(), re.IGNORECASE)
        if not match or int(match[2] or 0) > 65535:
            raise EcetError(Message("study.invalid_url"))
        return re.sub(r"/(chat/completions|responses|messages)$", "", url.strip().rstrip("/"))

    @field_validator("api_key_env")
    @classmethod
    def _validate_variable_name(cls, name: str) -> str:
        resembles_key = re.search(r"(?=[A-Za-z]*\d)[A-Za-z0-9]{16}|[A-Za-z]{24}", name)
        if resembles_key or not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise EcetError(Message("study.invalid_variable_name"))
        return name

    @field_validator("extra", "options", "headers")
    @classmethod
    def _reject_secrets(cls, table: dict[str, Any]) -> dict[str, Any]:
        reject_secrets(table)
        return table

    @field_validator("headers")
    @classmethod
    def _validate_headers(cls, headers: dict[str, str]) -> dict[str, str]:
        for name, value in headers.items():
            if name.lower() not in _ACCOUNT_HEADERS or not re.fullmatch(r"(?!sk-)[\w-]+", value, re.ASCII):
                raise EcetError(Message("study.invalid_header", names=_ACCOUNT_HEADERS))
        return {name.lower(): value for name, value in headers.items()}

    @field_validator("extra")
    @classmethod
    def _reject_reserved_fields(cls, extra: dict[str, Any]) -> dict[str, Any]:
        if field := min(extra.keys() & RESERVED_REQUEST_FIELDS.keys(), default=None):
            raise EcetError(Message("study.reserved_field", field=field, key=RESERVED_REQUEST_FIELDS[field]))
        return extra

    @model_validator(mode="after")
    def _validate_command_keys(self) -> Self:
        if self.command and self.batch:
            raise EcetError(Message("study.key_with_command", key="batch"))
        if self.command and (unused_keys := self.model_fields_set & _KEYS_UNUSED_BY_COMMAND):
            raise EcetError(Message("study.key_with_command", key=min(unused_keys)))
        return self

    def resolve_price(self, price_by_model: dict[str, Price]) -> Self:
        """Return a copy with its own price, read as that of its requested service tier, or else its model's price."""
        if self.price:
            return self.model_copy(update={"price": self.price.scale_tier_factors(get_requested_tier(self.extra))})
        return self.model_copy(update={"price": price_by_model.get(self.model or "")})

    def get_factor_level(self, factor: str) -> Any:
        """Return its label or value for a grid `factor`, even if it is not from that grid, or None if not a scalar."""
        key, _, field = factor.partition(".")
        value = self.grid.get(factor, getattr(self, key).get(field) if field else getattr(self, key))
        return value if isinstance(value, str | int | float) else None

    @property
    def runs_user_code(self) -> bool:
        return bool(self.command) or ":" in self.strategy

    @property
    def url(self) -> str:
        return self.base_url or PROVIDERS[self.provider or ""].base_url

    @cached_property
    def preset(self) -> Provider:
        return find_provider(self.provider, self.base_url)

    @property
    def max_tokens_field(self) -> str:
        """The chat completions field that limits output."""
        return self.cap_field or self.preset.cap_field

    @property
    def key_variable(self) -> str | None:
        """The environment variable with the API key. A preset's variable applies only at that provider's own URL."""
        return self.api_key_env or (self.preset.key_variable if self.preset.is_provider_url(self.url) else None)

    @property
    def is_local(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            return ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"


class Judge(Config):
    """The `[judge]` table: the model that scores replies to tasks of the kind `judge`."""

    name: str = "judge"
    model: str
    rubric: str | None = None

    @model_validator(mode="after")
    def _validate_judge_keys(self) -> Self:
        if not (self.provider or self.base_url):
            raise EcetError(Message("study.judge_without_url"))
        if unused_keys := self.model_fields_set & {"strategy", "options", "command", "template", "grid"}:
            raise EcetError(Message("study.key_with_judge", key=min(unused_keys)))
        return self


def read_api_key(config: Config) -> str | None:
    """Return the config's API key from the environment, without surrounding whitespace and quotes."""
    return os.environ.get(config.key_variable or "", "").strip().strip("\"'") or None
