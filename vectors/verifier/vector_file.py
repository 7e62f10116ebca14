"""What all vector files share: the envelope, and dispatch on `kind`."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import audit_chain, canonicalization, manifest, signed_pin

FORMAT_VERSION = 1
SCHEMA_DIRECTORY = Path(__file__).parent.parent


@dataclass(frozen=True)
class Kind:
    check_case: Callable[[dict[str, Any]], dict[str, Any]]
    fill_case: Callable[[dict[str, Any]], None]


def _judged_by_members(evaluate: Callable[[dict[str, Any]], dict[str, Any]]) -> Kind:
    """A kind whose `expected` names some of the result's members."""

    def check_case(case: dict[str, Any]) -> dict[str, Any]:
        result = evaluate(case)
        ok = all(member in result and result[member] == value for member, value in case["expected"].items())
        return {"id": case["id"], "ok": ok, "result": result}

    def fill_case(case: dict[str, Any]) -> None:
        """Add what is missing. Stated expectations stay, so filling cannot hide a regression."""
        case["expected"] = evaluate(case) | case.get("expected", {})

    return Kind(check_case, fill_case)


KINDS = {
    "audit-chain": _judged_by_members(audit_chain.evaluate_case),
    "manifest": _judged_by_members(manifest.evaluate_case),
    "signed-pin": Kind(signed_pin.check_case, signed_pin.fill_case),
    "tool-definition-canonicalization": Kind(canonicalization.check_case, canonicalization.fill_case),
}


class UnusableFile(Exception):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path}: {reason}")


def check_file(path: Path) -> Iterator[dict[str, Any]]:
    """Yield each case's report, which has at least `id` and `ok`."""
    document = _load(path)
    cases, count = document["cases"], document.get("count")
    if isinstance(count, bool) or count != len(cases):
        raise UnusableFile(path, f"count is {json.dumps(count)}, but the number of cases is {len(cases)}")
    for index, case in enumerate(cases):
        with _blaming_case(path, index):
            report = KINDS[document["kind"]].check_case(case)
        yield report


def fill_file(path: Path) -> None:
    document = _load(path)
    for index, case in enumerate(document["cases"]):
        with _blaming_case(path, index):
            KINDS[document["kind"]].fill_case(case)
    document["count"] = len(document["cases"])
    try:
        path.write_bytes(json.dumps(document, indent=1).encode("ascii") + b"\n")
    except OSError as error:
        raise UnusableFile(path, f"cannot write it: {error.strerror}") from error


def validate_file(path: Path) -> None:
    # Imported here so that an ordinary run does not need it.
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    document = _load(path)
    schema = json.loads((SCHEMA_DIRECTORY / f"{document['kind']}.schema.json").read_bytes())
    Draft202012Validator.check_schema(schema)
    if error := best_match(Draft202012Validator(schema).iter_errors(document)):
        raise UnusableFile(path, f"{error.json_path} breaks the schema's `{error.validator}` rule")


def _load(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(path.read_text(encoding="utf-8"))
    except OSError as error:
        raise UnusableFile(path, f"cannot read it: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise UnusableFile(path, f"not JSON: {error}") from error
    if not isinstance(document, dict):
        raise UnusableFile(path, "not a JSON object")
    kind = document.get("kind")
    if not isinstance(kind, str) or kind not in KINDS:
        raise UnusableFile(path, f"unknown kind {json.dumps(kind)}; known kinds: {', '.join(KINDS)}")
    if document.get("version") != FORMAT_VERSION:
        raise UnusableFile(path, f"unknown version {json.dumps(document.get('version'))}")
    if not isinstance(document.get("cases"), list) or not document["cases"]:
        raise UnusableFile(path, "it has no cases")
    return document


@contextmanager
def _blaming_case(path: Path, index: int) -> Iterator[None]:
    """A malformed case must not exit like a digest that differs."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise UnusableFile(path, f"cases[{index}] is malformed ({type(error).__name__}: {error})") from error
