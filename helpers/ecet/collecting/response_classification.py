"""Classify a provider's response as a reply, a model failure, a rate limit or an error."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from ecet.collecting.protocols.common import JsonObject, Reply, get_object
from ecet.collecting.rate_limiter import parse_retry_after
from ecet.grading.reply_text import classify_finish_reason
from ecet.ledger.schema import Verdict
from ecet.localization.catalog import Message

_MAX_RETRY_AFTER_S = 600  # a longer delay stops the config until the next run
# Any other server error may occur during generation, and a gateway's error does not prevent a charge.
_UNSTARTED_STATUS_CODES = (501, 503, 529)
_MIN_BILLED_LATENCY_S = 1
# Anthropic does not bill these before any output. A category that it adds later counts as billed.
_FREE_REFUSAL_CATEGORIES = (None, "cyber", "cryptanalysis", "general_harms")

_ZHIPU_ACCOUNT_CODES = map(str, (1112, 1113, 1121, 1304, *range(1308, 1312), *range(1313, 1322)))
_ZHIPU_OUTCOMES: dict[str, Verdict] = {"1301": "refused", "1261": "overflow"}
_ZHIPU_OUTCOMES |= dict.fromkeys(_ZHIPU_ACCOUNT_CODES, "stop")
_POLICY_CODE = re.compile(r"\w+_policy(_violation)?")  # OpenAI's refusals, whatever their status and message
_ACCOUNT_ERROR = re.compile(
    r"insufficient.?(balance|credit|fund)|credit.balance|(spend|budget|usage|hard).?limit|budget.*exceeded"
    r"|(credit|balance|fund)s? .{0,12}(depleted|exhausted|used up)|out of (credit|fund)|spending.cap"
    r"|exceeded_current_quota|arrearage|overdue|notpurchased|余额不足|欠费|per.?day|\b(tpd|rpd|daily)\b"
    r"|(invalid|incorrect).(x.)?api.?key|api.?key.(is )?(not valid|invalid|expired)|authentication_error"
    r"|\b(account|organi[sz]ation|key) (has been|was|is) (flagged|suspended|banned|disabled)"
)
# DashScope sends insufficient_quota for a token rate limit.
_RATE_LIMIT_ERROR = re.compile(r"allocated quota|token-limit|rate.limit|\btpm\b")
_CONTENT_FILTER_ERROR = re.compile(
    r"content.?(filter|policy|management)|data_?inspection_?failed|content exists risk|moderation|flagged|敏感"
    r"|invalid_prompt|(bio|cyber|usage).polic|prohibited.content|recitation|safety (filter|reason|system)|high risk"
)
# Also matches an output that the provider did not complete.
_OVERFLOW_ERROR = re.compile(
    r"context.?(length|size|window|limit)|(prompt|input|message|request|conversation)s?.(is |are )?too.(long|large)"
    r"|(input|prompt).(token )?(count|length|tokens).{0,40}(exceed|must be|should be|longer)|of input length|超长"
    r"|(exceed|longer than).{0,40}(token limit|(model|prompt|input|sequence|message).(length|tokens))"
    r"|maximum (prompt|input) length|too many (input )?tokens|reduce the length"
    r"|max_new_tokens. must be|output limit was reached|(tool_use|json_validate)_failed"
    r"|(输入|上下文|长度).{0,20}(超过|超出|过长)"
)
# Gateways send their own and their upstream's faults with status 400, often with the type invalid_request_error.
_TRANSIENT_ERROR = re.compile(
    r"temporar|service.unavailable|overloaded|try again later|timed out|internal.(server.)?error|稍后[再重]试"
)
_REQUEST_ERROR = re.compile(
    r"invalid(?!_request_error)|unsupported|not (support|allowed|permitted|enabled)|unrecogni[sz]ed|deprecated|required"
    r"|(unknown|missing).(param|field|arg|name)|(must|should|cannot) be|too (large|long|many)"
    r'|"param": ?"\w|参数|不支持',
    re.IGNORECASE,
)


@dataclass(slots=True)
class RawResponse:
    """What a transport received for one request. The transport fills it in as data arrives."""

    status_code: int | None = None
    headers: dict[str, str] = field(default_factory=dict)  # with lower-case names
    body: str = ""
    latency_s: float = 0.0
    first_token_s: float | None = None
    first_answer_s: float | None = None
    has_valid_timing: bool = True  # false if this process was suspended during the call
    transport_error: str | None = None
    was_sent: bool = True
    timed_out: bool = False
    is_batch: bool = False
    was_relayed: bool = False  # a program has received part of the body, so the call cannot be retried

    @property
    def retry_after_s(self) -> float:
        return parse_retry_after(self.headers, self.body)

    @property
    def is_unbilled(self) -> bool:
        """Whether the provider rejected or never received the request, and so does not charge for it."""
        status_code = self.status_code or 200
        failed_immediately = status_code == 500 and self.latency_s < _MIN_BILLED_LATENCY_S
        was_not_started = 300 <= status_code < 500 or status_code in _UNSTARTED_STATUS_CODES
        return was_not_started or failed_immediately or not self.was_sent


def classify_response(response: RawResponse, reply: Reply | None, error: Any) -> tuple[Verdict, Message | None]:
    """Return the outcome and any error description. `reply` and `error` are parsed from the body of `response`."""
    status_code = response.status_code or 200
    if status_code < 300 and reply:
        kind = classify_finish_reason(reply.finish_reason)
        # An error after a complete reply does not invalidate it, but only a stream shows that order.
        if kind in ("truncated", "refused") or (kind != "fault" and (not error or "\ndata:" in response.body)):
            return "answered", None
        if not error:
            return "retry", Message("collecting.server_finish_reason", finish_reason=reply.finish_reason)
    if status_code < 300 and not error:
        if response.timed_out:
            return "timeout", None
        if response.transport_error:
            return "retry", Message("common.verbatim", text=response.transport_error)
        return "retry", Message("collecting.missing_reply", body=format_excerpt(response.body))
    excerpt = format_excerpt(str(get_object(error).get("message") or error or response.body))
    description = Message("collecting.http_error", status_code=status_code, text=excerpt)
    code = str(get_object(error).get("code"))
    if _POLICY_CODE.fullmatch(code):
        return "refused", description
    text = (json.dumps(error, ensure_ascii=False) if error else response.body)[:4000].lower()
    if status_code < 300:  # an error inside a 200 may contain its real status code
        status_code = int(code) if re.fullmatch(r"[45]\d\d", code) else 429 if re.search("rate.limit", text) else 200
    outcome = _ZHIPU_OUTCOMES.get(code) or _classify_error(status_code, text, "retry-after" in response.headers)
    is_delay_too_long = outcome in ("limited", "retry") and response.retry_after_s > _MAX_RETRY_AFTER_S
    return "stop" if is_delay_too_long else outcome, description


def _classify_error(status_code: int, text: str, has_retry_after: bool) -> Verdict:
    if status_code == 402:
        return "limited" if has_retry_after else "stop"
    if _ACCOUNT_ERROR.search(text) or (re.search("insufficient.quota", text) and not _RATE_LIMIT_ERROR.search(text)):
        return "stop"
    if status_code in (413, 429) and re.search(r"per min|\btpm\b", text) and "request too large" in text:
        return "rejected"  # the request exceeds the account's full limit, so waiting cannot help
    if status_code == 429:
        return "limited"
    if status_code in (200, 400, 403, 422, 451) and _CONTENT_FILTER_ERROR.search(text):
        return "refused"
    if status_code == 413 or (status_code in (200, 400, 422, 500) and _OVERFLOW_ERROR.search(text)):
        return "overflow"
    if (
        status_code in (200, 408, 409, 425)
        or status_code >= 500
        or (status_code == 400 and _TRANSIENT_ERROR.search(text))
    ):
        return "retry"
    return "stop" if status_code < 400 or status_code in (401, 403, 404, 405, 407) else "rejected"


def is_request_error(status_code: int | None, body: str) -> bool:
    """Return whether a rejection is known to be caused by the request. Status 400 alone does not show that."""
    return status_code not in (200, 400) or bool(_REQUEST_ERROR.search(body))


def has_free_refusal_category(events: list[JsonObject]) -> bool:
    details = (get_object(get_object(event.get("delta", event)).get("stop_details")) for event in events)
    return any(item and item.get("category") in _FREE_REFUSAL_CATEGORIES for item in details)


def format_excerpt(text: str) -> str:
    """Return the first 200 printable characters of `text`, on one line."""
    return "".join(filter(str.isprintable, " ".join(text[:2000].split())))[:200]
