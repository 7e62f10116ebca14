"""One record of an audit log: how it is read, and which bytes it signs."""

import json
import math
import re
from dataclasses import dataclass
from hashlib import sha256
from typing import NoReturn

from .log_keys import Keys
from .strict_json import MIB, SURROGATE, Json, JsonObject, Refusal, jcs, jcs_order

MAX_LINE_BYTES = 64 * MIB
MAX_ARRAY_INDEX = 2**32 - 2
ARRAY_INDEX = re.compile(r"0|[1-9][0-9]{0,9}")
SIGNATURE = re.compile(r"[0-9a-f]{64}|[0-9a-f]{128}")

# In signing order. A name with "!" is required, and one with "?" is left out when absent or null.
SIGNED_MEMBERS = {
    "call": "id! timestamp! method! toolName namespace upstream principal durationMs success errorCode"
    " decisionContextDigest? previousHash extensionsDigest? aiInvocation? parties?",
    "checkpoint": "id! type! timestamp! sequence recordCount previousHash! parties?",
    "chain_break": "id! type! timestamp! reason! priorHead priorSequence priorRecordCount",
    "tool_drift": "id! type! timestamp! toolName! namespace! previousDefinitionDigest! newDefinitionDigest!"
    " detectedAtRecord previousHash!",
}


class Unsignable(Exception):
    pass


@dataclass(frozen=True)
class Record:
    members: JsonObject

    @property
    def kind(self) -> str:
        stated = self.members.get("type")
        return stated if isinstance(stated, str) and stated in SIGNED_MEMBERS else "call"

    @property
    def link(self) -> Json:
        return self.members.get("priorHead" if self.kind == "chain_break" else "previousHash")

    def has(self, name: str) -> bool:
        return self.members.get(name) is not None

    def signed_bytes(self) -> bytes:
        pairs = []
        for marked_name in SIGNED_MEMBERS[self.kind].split():
            name = marked_name.rstrip("!?")
            value = self.members.get(name)
            if value is None and marked_name.endswith("!"):
                raise Unsignable
            if value is None and marked_name.endswith("?"):
                continue
            if name == "aiInvocation":
                value = tagged_form(value)
            pairs.append(stringify([name, value], allows_lone_surrogates=name == "parties"))
        return f"[{','.join(pairs)}]".encode()

    def signature_problem(self, keys: Keys) -> str | None:
        attestation = self.members.get("attestation")
        if attestation is None or attestation == "":
            return "signature_missing"
        try:
            message = self.signed_bytes()
        except Unsignable:
            return "unsignable_record"
        if not isinstance(attestation, str) or not SIGNATURE.fullmatch(attestation):
            return "signature_malformed"
        return None if keys.verify(bytes.fromhex(attestation), message) else "signature_invalid"

    def claims_extensions(self) -> bool:
        return self.kind == "call" and self.has("extensionsDigest")

    def binds_extensions(self) -> bool:
        if not self.claims_extensions() or not self.has("extensions"):
            return False
        try:
            return extensions_digest(self.members["extensions"]) == self.members["extensionsDigest"]
        except Unsignable:
            return False

    def is_from_defseal(self) -> bool:
        extensions = self.members.get("extensions")
        return isinstance(extensions, dict) and "defseal" in extensions and self.binds_extensions()

    def extension(self, method: str, name: str) -> Json:
        """A member of the extensions, if this is a record of that method."""
        extensions = self.members.get("extensions")
        is_such = self.members.get("method") == method and self.has("extensionsDigest")
        return extensions.get(name) if is_such and isinstance(extensions, dict) else None

    def has_unsigned_members(self) -> bool:
        names = SIGNED_MEMBERS[self.kind].split()
        covered = {name.rstrip("!?") for name in names if not name.endswith("?") or self.has(name[:-1])}
        covered.add("attestation")
        if self.claims_extensions():
            covered.add("extensions")
        return not covered.issuperset(self.members)


def read_record(line: bytes) -> Record:
    try:
        text = line.decode()
    except UnicodeDecodeError as error:
        raise Refusal("not_utf8") from error
    if len(line) > MAX_LINE_BYTES:
        raise Refusal("line_too_long")
    has_duplicates = False

    def make_object(pairs: list[tuple[str, Json]]) -> JsonObject:
        # The top level closes last, so only its answer survives.
        nonlocal has_duplicates
        members = dict(pairs)
        has_duplicates = len(members) != len(pairs)
        return members

    try:
        value = json.loads(text, parse_int=float, parse_constant=_refuse_constant, object_pairs_hook=make_object)
    except (ValueError, RecursionError) as error:
        raise Refusal("invalid_json") from error
    if not isinstance(value, dict):
        raise Refusal("invalid_json")
    if has_duplicates:
        raise Refusal("duplicate_key")
    return Record(value)


def extensions_digest(extensions: Json) -> str:
    return sha256(stringify(tagged_form(extensions)).encode()).hexdigest()


def tagged_form(value: Json) -> Json:
    if isinstance(value, list):
        return ["L", [tagged_form(item) for item in value]]
    if isinstance(value, dict):
        if any(map(SURROGATE.search, value)):
            raise Unsignable
        return ["M", [[name, tagged_form(value[name])] for name in sorted(value, key=jcs_order)]]
    if isinstance(value, float) and not (value.is_integer() and abs(value) < 2**53):
        raise Unsignable
    return value


def stringify(value: Json, allows_lone_surrogates: bool = False) -> str:
    """Write as ECMAScript's `JSON.stringify` does."""
    if isinstance(value, list):
        return "[" + ",".join(stringify(item, allows_lone_surrogates) for item in value) + "]"
    if isinstance(value, dict):
        names = sorted(value, key=_index_or_last)
        pairs = (f"{stringify(name)}:{stringify(value[name], allows_lone_surrogates)}" for name in names)
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, str):
        if SURROGATE.search(value) and not allows_lone_surrogates:
            raise Unsignable
        return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()
    if isinstance(value, float) and math.isinf(value):
        return "null"
    return jcs(value).decode()


def _index_or_last(name: str) -> float:
    return int(name) if ARRAY_INDEX.fullmatch(name) and int(name) <= MAX_ARRAY_INDEX else math.inf


def _refuse_constant(_token: str) -> NoReturn:
    raise Refusal("invalid_json")
