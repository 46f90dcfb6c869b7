"""Presets for each provider: base URL, protocol, API key variable and output limit field."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit


class Provider(NamedTuple):
    base_url: str
    key_variable: str | None = None
    # The request field that limits output. Providers silently ignore the other one, and the budget depends on it.
    cap_field: str = "max_tokens"
    price_list: str | None = None  # its id in genai-prices, if that has the prices of this endpoint
    protocol: str = "chat"  # the one in which its models have all their features and their standard prices
    domains: tuple[str, ...] = ()  # host name suffixes, if each customer has a host
    # If its older models exclude thinking from the output limit: the largest `thinking_budget` that all accept.
    max_thinking_budget: int = 0
    is_cap_documented: bool = False  # its output limit includes reasoning for every model
    batch_protocols: tuple[str, ...] = ()  # those that its batch API accepts, if that is OpenAI's or Anthropic's
    batch_prefix: str = "/v1"  # of the endpoint that an OpenAI batch names
    has_batch_cache_discount: bool = True

    def is_provider_url(self, url: str) -> bool:
        parts = urlsplit(url.lower())
        is_customer_host = parts.scheme == "https" and parts.netloc.endswith(self.domains)
        return is_customer_host or parts[:2] == urlsplit(self.base_url.lower())[:2]


_QWEN = Provider(
    "https://dashscope.aliyuncs.com/compatible-mode/v1",
    "DASHSCOPE_API_KEY",
    "max_completion_tokens",
    max_thinking_budget=30_000,
    batch_protocols=("chat",),
    has_batch_cache_discount=False,
)
PROVIDERS = {
    "deepseek": Provider("https://api.deepseek.com", "DEEPSEEK_API_KEY", price_list="deepseek", is_cap_documented=True),
    "kimi": Provider("https://api.moonshot.ai/v1", "MOONSHOT_API_KEY", price_list="moonshotai", is_cap_documented=True),
    "kimi-cn": Provider("https://api.moonshot.cn/v1", "MOONSHOT_API_KEY", is_cap_documented=True),
    "glm": Provider(
        "https://open.bigmodel.cn/api/paas/v4",
        "ZHIPUAI_API_KEY",
        price_list="zhipuai",
        batch_protocols=("chat",),
        batch_prefix="/v4",
    ),
    "glm-intl": Provider("https://api.z.ai/api/paas/v4", "ZAI_API_KEY", price_list="zai"),
    "qwen": _QWEN,
    "qwen-intl": _QWEN._replace(base_url="https://dashscope-intl.aliyuncs.com/compatible-mode/v1"),
    "openai": Provider(
        "https://api.openai.com/v1",
        "OPENAI_API_KEY",
        "max_completion_tokens",
        "openai",
        "responses",
        batch_protocols=("responses", "chat"),
        is_cap_documented=True,
    ),
    "azure": Provider(
        "",
        "AZURE_OPENAI_API_KEY",
        "max_completion_tokens",
        protocol="responses",
        batch_protocols=("responses", "chat"),
        domains=(".openai.azure.com", ".services.ai.azure.com", ".cognitiveservices.azure.com"),
    ),
    "anthropic": Provider(
        "https://api.anthropic.com/v1",
        "ANTHROPIC_API_KEY",
        price_list="anthropic",
        protocol="messages",
        batch_protocols=("messages",),
        is_cap_documented=True,
    ),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", price_list="google"
    ),
    "openrouter": Provider("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", price_list="openrouter"),
    "vllm": Provider("http://localhost:8000/v1"),
    "llama.cpp": Provider("http://localhost:8080/v1"),
    "ollama": Provider("http://localhost:11434/v1"),
}
# These have no preset, and a batch API that is not compatible.
_OTHER_BATCH_HOST = re.compile(r"(^|\.)(together\.(ai|xyz)|mistral\.ai)$")

PROVIDER_ALIASES = {
    "moonshot": "kimi",
    "zhipu": "glm",
    "zai": "glm-intl",
    "dashscope": "qwen",
    "llamacpp": "llama.cpp",
}


def find_provider(name: str | None, base_url: str | None) -> Provider:
    """Return the preset `name`, else the preset at `base_url`, else a generic endpoint."""
    if name:
        return PROVIDERS[name]
    url = base_url or ""
    matches = (provider for provider in PROVIDERS.values() if provider.base_url and provider.is_provider_url(url))
    host = urlsplit(url).hostname or ""
    protocols = () if _OTHER_BATCH_HOST.search(host) else ("chat", "responses", "messages")
    return next(matches, Provider(url, batch_protocols=protocols, has_batch_cache_discount=host != "api.groq.com"))
