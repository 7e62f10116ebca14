"""The verdict on a whole audit log."""

import json
import re
from codecs import BOM_UTF8
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, NamedTuple

from .log_keys import Keys
from .log_record import Record, read_record
from .strict_json import Json, Refusal

GENESIS = "genesis"
MAX_PROBLEMS_PER_FILE = 1000
LINE_ENDING = re.compile(rb"\r\n|\r|\n")
LINE_HASH = re.compile(r"[0-9a-f]{64}")


class Line(NamedTuple):
    file: int
    number: int
    hash: str
    record: Record | None
    read_problem: str | None

    def finding(self, code: str) -> dict[str, Any]:
        return {"code": code, "file": self.file, "line": self.number}


# Where findings on a log without records are placed.
EMPTY_LOG_LINE = Line(0, 1, "", None, None)


@dataclass
class Counts:
    """What the next checkpoint should claim."""

    last_sequence: float = 0
    record_count: float = 0
    records_of_any_kind: int = 0
    has_problem: bool = False
    last_call_is_from_defseal: bool = False

    def advance(self, record: Record | None, has_problem: bool) -> str | None:
        """Count one line, and return the code of its miscount, if any."""
        self.has_problem |= has_problem
        miscount = None
        if record and record.kind == "checkpoint":
            sequence, record_count = record.members.get("sequence"), record.members.get("recordCount")
            miscount = None if self.has_problem else self._judge(sequence, record_count)
            self._restart(
                sequence if isinstance(sequence, float) else self.last_sequence + 1,
                record_count if isinstance(record_count, float) else self.record_count,
            )
        elif record and record.kind == "chain_break":
            self._restart(0, 0)
        elif record:
            self.record_count += 1
            if record.kind == "call":
                self.last_call_is_from_defseal = record.is_from_defseal()
        self.records_of_any_kind += 1
        return miscount

    def _judge(self, sequence: Json, record_count: Json) -> str | None:
        if not isinstance(sequence, float) or not isinstance(record_count, float):
            return "count_mismatch"
        if (sequence, record_count) == (self.last_sequence + 1, self.record_count):
            return None
        is_plausible = all(1 <= claim <= self.records_of_any_kind for claim in (sequence, record_count))
        return "restart_miscount" if is_plausible and not self.last_call_is_from_defseal else "count_mismatch"

    def _restart(self, sequence: float, record_count: float) -> None:
        self.last_sequence, self.record_count, self.has_problem = sequence, record_count, False


@dataclass
class Checker:
    keys: Keys
    problems: list[dict[str, Any]] = field(default_factory=list)
    warnings: list[dict[str, Any]] = field(default_factory=list)
    counts: Counts = field(default_factory=Counts)
    has_warned_of_absent_extensions: bool = False
    retired: list[bytes] = field(default_factory=list)
    retired_in_file: list[bytes] = field(default_factory=list)

    def check_file(self, lines: list[Line], expected_link: str) -> None:
        retired_earlier = list(self.retired)
        self.retired_in_file = []
        problem_limit = len(self.problems) + MAX_PROBLEMS_PER_FILE
        for line in lines:
            if len(self.problems) >= problem_limit:
                self.problems.append(line.finding("too_many_problems"))
                return
            self._check_line(line, expected_link, "start_missing" if line is lines[0] else "link_mismatch")
            expected_link = line.hash
        self._check_retired_keys(lines, retired_earlier)
        for line in lines:
            if line.record and line.record.extension("defseal/recovery", "reason") == "records_lost":
                self.warnings.append(line.finding("records_lost"))
        for line in lines:
            lacks_extensions = line.record and line.record.claims_extensions() and not line.record.has("extensions")
            if lacks_extensions and not self.has_warned_of_absent_extensions:
                self.warnings.append(line.finding("extensions_absent"))
                self.has_warned_of_absent_extensions = True

    def check_end(self, lines: list[Line], head: str | None) -> None:
        last = lines[-1] if lines else EMPTY_LOG_LINE
        if not lines:
            self.problems.append(last.finding("empty_log"))
        head_lines = [] if head is None else _find_head(head, lines, self.keys)
        if head is not None and not head_lines:
            self.problems.append(last.finding("head_invalid" if head_lines is None else "head_missing"))
        ends_at_head = bool(head_lines and head_lines[-1] is last)
        if head is None or (head_lines and not ends_at_head):
            self.warnings.append(last.finding("tail_unchecked"))
        if last.record and last.record.kind == "chain_break":
            self.warnings.append(last.finding("break_at_end"))
        if last.record and not ends_at_head and last.record.has_unsigned_members():
            self.warnings.append(last.finding("unsigned_members"))

    def _keys_in_force(self) -> Keys:
        if not self.retired_in_file:
            return self.keys
        return Keys([key for key in self.keys.public_keys if key not in self.retired_in_file], self.keys.secrets)

    def _follow_handover(self, record: Record) -> None:
        successor = record.extension("defseal/key_rotated", "newKey")
        if isinstance(successor, str) and LINE_HASH.fullmatch(successor):
            signers = [key for key in self.keys.public_keys if not record.signature_problem(Keys([key], []))]
            self.retired += signers
            self.retired_in_file += signers
            self.keys = Keys([*self.keys.public_keys, bytes.fromhex(successor)], self.keys.secrets)

    def _check_retired_keys(self, lines: list[Line], retired: list[bytes]) -> None:
        keys = Keys(retired, [])
        if retired and any(line.record and not line.record.signature_problem(keys) for line in lines):
            self.problems.append(lines[0].finding("key_retired"))

    def _check_line(self, line: Line, expected_link: str, link_code: str) -> None:
        codes = [line.read_problem]
        if record := line.record:
            codes.append(record.signature_problem(self._keys_in_force()))
            if record.claims_extensions() and record.has("extensions") and not record.binds_extensions():
                codes.append("extensions_mismatch")
            if not any(codes):
                self._follow_handover(record)
            if record.kind != "chain_break":
                codes.append(None if record.link == expected_link else link_code)
            elif record.link == expected_link != GENESIS:
                self.warnings.append(line.finding("chain_break"))
            else:
                codes.append("break_unmatched")
        self.problems.extend(line.finding(code) for code in codes if code)
        if miscount := self.counts.advance(record, any(codes)):
            (self.warnings if miscount == "restart_miscount" else self.problems).append(line.finding(miscount))


def verify_log(contents: list[bytes], keys: Keys, head: str | None) -> dict[str, Any]:
    files = [lines for index, content in enumerate(contents) if (lines := _read_lines(index, content))]
    checker = Checker(keys)
    chain: list[Line] = []
    while files:
        expected_link = chain[-1].hash if chain else GENESIS
        lines = _next_file(files, expected_link)
        files.remove(lines)
        checker.check_file(lines, expected_link)
        chain += lines
    checker.check_end(chain, head)
    return {
        "ok": not checker.problems,
        "records": len(chain),
        "head": chain[-1].hash if chain else None,
        "problems": checker.problems,
        "warnings": checker.warnings,
    }


def _read_lines(file: int, content: bytes) -> list[Line]:
    texts = LINE_ENDING.split(content.removeprefix(BOM_UTF8))
    return [_read_line(file, number, text) for number, text in enumerate(texts, 1) if text.strip(b" \t")]


def _read_line(file: int, number: int, text: bytes) -> Line:
    line_hash = sha256(text).hexdigest()
    try:
        return Line(file, number, line_hash, read_record(text), None)
    except Refusal as refusal:
        return Line(file, number, line_hash, None, refusal.code)


def _next_file(files: list[list[Line]], expected_link: str) -> list[Line]:
    linked = [lines for lines in files if lines[0].record and lines[0].record.link == expected_link]
    return min(linked or files, key=_first_timestamp)


def _first_timestamp(lines: list[Line]) -> str:
    timestamps = (line.record.members.get("timestamp") for line in lines if line.record)
    return next((timestamp for timestamp in timestamps if isinstance(timestamp, str)), "")


def _find_head(head: str, lines: list[Line], keys: Keys) -> list[Line] | None:
    """Return the lines that are the head, or None if it is not a valid head."""
    if LINE_HASH.fullmatch(head.strip()):
        return [line for line in lines if line.hash == head.strip()]
    try:
        record = read_record(head.encode())
    except Refusal:
        return None
    if record.signature_problem(keys):
        return None
    content = _without_formatting(record)
    return [line for line in lines if line.record and _without_formatting(line.record) == content]


def _without_formatting(record: Record) -> str:
    # As text, because Python holds True equal to 1.
    return json.dumps(record.members, sort_keys=True)
