"""Match a resumed trial's requests to stored ones that differ only in values generated anew on each run."""

import json
import re

from ecet.collecting.calls import CallRequest, restore_result
from ecet.collecting.protocols.common import JsonObject, get_object, parse_json
from ecet.ledger.writer import LedgerWriter

_SESSION_FIELDS = ("metadata", "client_metadata", "user", "safety_identifier", "prompt_cache_key", "session_id")
_CLOCK, _DATE = r"\d\d?:\d\d:\d\d(?:[.,]\d+)?", r"\d{4}-\d\d-\d\d"
_RUN_VALUE = re.compile(
    r"([0-9a-fA-F]{8}(?:-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}"  # a UUID
    rf"|{_DATE}(?:[T ](?:{_CLOCK}|\d\d:\d\d))?|(?:[A-Z][a-z]{{2}} +){{2}}\d\d? {_CLOCK}|{_CLOCK}"
    r"|(?<![\d.])(?:1[7-9]|2\d)\d{8}(?:\d{3}){0,3}(?:\.\d+)?(?!\d))"  # Unix time, in seconds to nanoseconds
)


def remove_session_ids(body: JsonObject) -> JsonObject:
    """Return `body` without the values that differ in each run of a program and do not affect the reply."""
    stable_body = {name: value for name, value in body.items() if name not in _SESSION_FIELDS}
    return stable_body if body.get("seed") is None else stable_body | {"seed": 1}  # each call gets its own seed


class RequestMatcher:
    """Finds the paid calls of one trial again if its requests contain the time or a new UUID."""

    def __init__(self, ledger: LedgerWriter, earlier_ids: list[int], reusable_ids: set[int]) -> None:
        self._ledger, stored_bodies = ledger, ledger.read_requests(earlier_ids)
        requests = {call_id: _split_values(get_object(parse_json(body))) for call_id, body in stored_bodies.items()}
        self._known_values = {value for _, values in requests.values() for value in values}
        self._unused_requests = {call_id: parts for call_id, parts in requests.items() if call_id in reusable_ids}
        self._matched_ids: set[int] = set()
        self.has_mismatch = False  # a reply went to another request before its own was repeated

    def find_call(self, request: CallRequest, exact_id: int | None) -> int | None:
        """Return `exact_id`, the call with an identical request, or else the first unused one that is equivalent."""
        texts, values = _split_values(request.body)
        if exact_id:
            self.has_mismatch |= exact_id in self._matched_ids
            self._unused_requests.pop(exact_id, None)
            return exact_id
        for call_id, (stored_texts, stored_values) in self._unused_requests.items():
            changes = {old: new for old, new in zip(stored_values, values, strict=False) if old != new}
            if texts == stored_texts and changes and self._known_values.isdisjoint(changes.values()):
                # A reply that quotes an old value would not fit this run.
                message = str(restore_result(call_id, request, self._ledger.read_reply(call_id)).reply.message)
                if not any(value in message for value in changes):
                    self._matched_ids.add(call_id)
                    del self._unused_requests[call_id]
                    return call_id
        return None


def _split_values(body: JsonObject) -> tuple[list[str], list[str]]:
    """Return the texts of `body` between its times and UUIDs, and those values."""
    parts = _RUN_VALUE.split(json.dumps(remove_session_ids(body), ensure_ascii=False, sort_keys=True))
    return parts[::2], parts[1::2]
