"""Express a policy's routes as a LiteLLM router configuration."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from ecet.attempts.loading import find_study
from ecet.collecting.protocols import PROTOCOLS
from ecet.errors import EcetError
from ecet.localization.catalog import Language, Message
from ecet.policy.routes import Route, RouteShare
from ecet.study.configs import Config

_MODEL_PREFIXES = {"chat": "openai/", "responses": "openai/responses/", "messages": "anthropic/"}
# LiteLLM or its caller sets these fields of a request.
_CALLER_FIELDS = ("model", "messages", "input", "max_output_tokens", "stream", "stream_options")


def build_router_config(
    routes: dict[str, list[RouteShare]],
    baseline: str,
    source: str | Path | None,
    language: Language,
    marks: list[Message],
) -> dict[str, Any]:
    """Return the configuration. A route that escalates goes to `baseline`, since LiteLLM cannot inspect a reply."""
    study = find_study(source) if source else None
    configs = (
        {item.name: item for item in study.configs if item.model and (item.provider or item.base_url)} if study else {}
    )
    deployments, notes, used = [], [], set[str]()
    for segment in routes:
        if "*" in segment or segment.startswith("os.environ/"):
            raise EcetError(Message("policy.litellm.reserved_name", segment=segment))
    for segment, items in (routes | {"*": [RouteShare(1, Route(baseline))]}).items():
        weights: dict[str, float] = defaultdict(float)
        for item in items:
            weights[baseline if item.route.fallback else item.route.first] += item.share
            if item.route.fallback:
                route = item.route.describe_stages()
                notes.append(Message("policy.litellm.route", segment=segment, share=item.share, route=route))
        for name, weight in weights.items():
            parameters = _build_parameters(configs[name]) if name in configs else {"model": f"openai/{name}"}
            deployments.append({"model_name": segment, "litellm_params": parameters | {"weight": round(weight, 9)}})
        used |= weights.keys()
    if notes:
        notes.append(Message("policy.litellm.escalation", baseline=baseline))
    if unknown := sorted(used - configs.keys()):
        notes.append(Message("policy.litellm.no_endpoint", configs=unknown))
    for config in (configs[name] for name in sorted(used & configs.keys())):
        keys = [key for key in ("system", "template", "command", "batch") if getattr(config, key)]
        if keys := keys + ["strategy"] * (config.strategy != "single"):
            notes.append(Message("policy.litellm.settings", config=config.name, keys=keys))
    return {
        "model_list": deployments,
        "router_settings": {"routing_strategy": "simple-shuffle"},
        "not_expressed": [note.text(language) for note in notes],
        **({"notes": [mark.text(language) for mark in marks]} if marks else {}),
    }


def _build_parameters(config: Config) -> dict[str, Any]:
    """Pass the settings as the collector sent them: LiteLLM's own translation changes or rejects some."""
    cap_field = config.max_tokens_field
    body = PROTOCOLS[config.protocol].build_body(config, [], config.max_tokens, config.extra)
    settings = {name: value for name, value in body.items() if name not in (*_CALLER_FIELDS, "max_tokens", cap_field)}
    parameters = {
        "model": f"{_MODEL_PREFIXES[config.protocol]}{config.model}",
        "api_base": config.url.removesuffix("/v1") if config.protocol == "messages" else config.url,
        # Without a value, LiteLLM would send its default provider's key to this host.
        "api_key": f"os.environ/{config.key_variable}" if config.key_variable else "none",
        cap_field: config.max_tokens,
        "extra_body": settings,
        "extra_headers": config.headers,
    }
    return {name: value for name, value in parameters.items() if value}
