"""Join spans to their parents and annotations in a temporary SQLite file, so that memory use is constant."""

import hashlib
import json
import pickle
import re
import sqlite3
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import Any

from ecet.attempts.readers.traces.exports import parse_record, read_records
from ecet.attempts.readers.traces.requests import MediaError, build_task
from ecet.attempts.readers.traces.spans import FIELD_ERRORS, Annotation, Span
from ecet.localization.catalog import Message

_MAX_LABEL_COUNT = 100  # a label with more values is an identifier, not a segment
_GENERIC_NAME = re.compile(r"(Azure)?Chat[A-Z]|Response$|(?i:openai|anthropic)[.-]")
_AUTOMATIC_TAGS = ("seq:step:", "graph:step:", "User-Agent:", "Credential:")
_SCHEMA = """
CREATE TABLE spans (trace, id, parent, name, tags, is_call, payload, UNIQUE (id, trace));
CREATE TABLE annotations (trace, span, field, value, record_id, UNIQUE (span, trace, field, record_id, value));
CREATE TABLE calls (span INTEGER PRIMARY KEY, trace, request_hash, start_s, model, trace_name, tags, name, segment);
"""
# A span that was exported again after it ended has more content.
_INSERT_SPAN = """INSERT INTO spans VALUES (?, ?, ?, ?, ?, ?, ?)
ON CONFLICT DO UPDATE SET payload = excluded.payload WHERE length(excluded.payload) > length(payload)"""
# An LLM span above another repeats its usage. A span whose id is the trace's id is preferred as the root.
_LEAF_CALLS = """
WITH RECURSIVE ancestors (id, trace) AS (
    SELECT parent, trace FROM spans WHERE is_call AND parent != id
    UNION SELECT parent, trace FROM spans JOIN ancestors USING (id, trace) WHERE parent != id
), roots AS (
    SELECT trace, name, tags, max(id = trace) FROM spans LEFT JOIN ancestors USING (id, trace)
    WHERE parent IS NULL AND (NOT is_call OR ancestors.id IS NOT NULL) GROUP BY trace
)
SELECT spans.rowid, roots.name, coalesce(roots.tags, '') || ',' || spans.tags
FROM spans LEFT JOIN roots USING (trace) LEFT JOIN ancestors USING (id, trace) WHERE is_call AND ancestors.id IS NULL
"""


class TraceIndex:
    """The table `calls` has each successful LLM call once. Its `request_hash` is NULL if it cannot be replayed."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.database, self.skip_counts = sqlite3.connect(""), Counter[str]()  # the file is private, and unlinked
        self.database.executescript(_SCHEMA)
        for item in (item for path in paths for record in read_records(path) for item in parse_record(record)):
            try:
                self._insert_item(item)
            except (*FIELD_ERRORS, sqlite3.ProgrammingError):
                self.skip_counts["invalid"] += 1
        self.skip_counts["not_llm"] = self.fetch_value("SELECT count(*) FROM spans WHERE NOT is_call")
        self.skip_counts["parent"] = self.fetch_value("SELECT count(*) FROM spans WHERE is_call")
        self.skip_counts["copy"] -= self.skip_counts["not_llm"] + self.skip_counts["parent"]
        self.database.executemany("INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'all')", self._build_call_rows())
        self._assign_segments()

    def fetch_value(self, query: str, *parameters: Any) -> Any:
        return self.database.execute(query, parameters).fetchone()[0]

    def read_span(self, row_id: int) -> Span:
        """Return a span, with the messages and the response that its events hold if it has none of its own."""
        span = Span(*pickle.loads(self.fetch_value("SELECT payload FROM spans WHERE rowid = ?", row_id)))
        fields: dict[str, list] = {}
        query = "SELECT field, value FROM annotations WHERE span = ? AND trace = ? ORDER BY rowid"
        for field, text in self.database.execute(query, (span.span_id, span.trace_id)):
            fields.setdefault(field, []).extend(value if isinstance(value := json.loads(text), list) else [value])
        return span._replace(request=fields | span.request, response=span.response or fields.get("response"))

    def read_scores(self, trace_id: str, span_id: str | None) -> dict[str, Any]:
        """Return a span's scores by name: the mean of numbers, or the last label."""
        query = "SELECT value FROM annotations WHERE span = ? AND trace IN (?, '') AND field = 'score' ORDER BY rowid"
        scores = defaultdict[str, list](list)
        for name, score in (json.loads(text) for (text,) in self.database.execute(query, (span_id, trace_id))):
            with suppress(ValueError, TypeError):  # a number in a CSV file is text
                score = float(score)
            scores[name] += [] if score is None else [score]
        return {
            name: fmean(items) if str not in map(type, items) else items[-1] for name, items in scores.items() if items
        }

    def find_scored_ancestors(self, span: Span) -> set[str]:
        """Return, for each scorer, the id of the outermost span or trace that it scored and that contains `span`."""
        query = """WITH RECURSIVE chain (id) AS (
            VALUES (?) UNION SELECT parent FROM spans JOIN chain USING (id) WHERE trace = ?) SELECT id FROM chain"""
        span_ids = [*(row[0] for row in self.database.execute(query, (span.span_id, span.trace_id))), span.trace_id]
        return set({name: item for item in span_ids for name in self.read_scores(span.trace_id, item)}.values())

    def close(self) -> None:
        self.database.close()

    def describe_skipped(self, *reasons: str) -> list[Message]:
        return [Message(f"traces.skip.{name}", count=count) for name in reasons if (count := self.skip_counts[name])]

    def _insert_item(self, item: Span | Annotation | None) -> None:
        if item is None:
            self.skip_counts["invalid"] += 1
        elif isinstance(item, Annotation):
            encoded = item._replace(value=json.dumps(item.value))
            self.database.execute("INSERT OR IGNORE INTO annotations VALUES (?, ?, ?, ?, ?)", encoded)
        else:
            is_call = item.model is not None and "embed" not in item.model.lower()
            tags = map(_clean_label, item.tags if isinstance(item.tags, list) else [item.tags])
            tag_text = ",".join(tag for tag in tags if tag and not tag.startswith(_AUTOMATIC_TAGS))
            row = item.trace_id, item.span_id, item.parent_id, _clean_label(item.name), tag_text, is_call
            self.database.execute(_INSERT_SPAN, (*row, pickle.dumps(tuple(item)) if is_call else None))
            self.skip_counts["copy"] += 1

    def _build_call_rows(self) -> Iterator[tuple]:
        for row_id, root_name, tag_text in self.database.execute(_LEAF_CALLS):
            self.skip_counts["parent"] -= 1
            span, request_hash = self.read_span(row_id), None
            if span.skip_reason:
                self.skip_counts[span.skip_reason] += 1
                continue
            try:
                request = json.dumps(build_task(span) | {"reference": None}, sort_keys=True)
                request_hash = hashlib.sha256(request.encode()).hexdigest()[:16]
            except FIELD_ERRORS as error:
                self.skip_counts["media" if isinstance(error, MediaError) else "no_content"] += 1
            names = [str(item or "") for item in (span.trace_name or root_name, span.name)]
            trace_name, name = ("" if _GENERIC_NAME.match(n) or span.model in n.split() else n for n in names)
            labels = span.model, trace_name, ",".join(sorted(set(tag_text.split(",")) - {""})), name
            yield row_id, span.trace_id or span.span_id, request_hash, span.start_s, *map(_clean_label, labels)

    def _assign_segments(self) -> None:
        """Use the first label that divides the calls, without the tags that all of them have."""
        for column in ("trace_name", "tags", "name"):
            # A label that only one trace has may be a user's text, which must stay out of the study file.
            query = f"SELECT {column} FROM calls GROUP BY 1 HAVING {column} > '' AND min(trace) < max(trace) LIMIT ?"
            parts = {label: label.split(",") for (label,) in self.database.execute(query, (_MAX_LABEL_COUNT + 1,))}
            if 1 < len(parts) <= _MAX_LABEL_COUNT:
                common = set.intersection(*map(set, parts.values()))
                names = {
                    label: ",".join(part for part in parts[label] if part not in common).strip() for label in parts
                }
                self.database.create_function("get_name", 1, names.get)
                self.database.execute(f"UPDATE calls SET segment = coalesce(nullif(get_name({column}), ''), 'other')")
                return


def _clean_label(value: Any) -> str | None:
    """Return printable NFC text with single spaces, or None if it is empty."""
    if not (text := str(value or "")).isprintable():
        text = "".join(char if char.isprintable() else " " for char in text)
    return unicodedata.normalize("NFC", " ".join(text.split())) or None
