"""Counts the tools that two other scanners flag, if they are installed. Reads one tool a line, and prints JSON."""

import json
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

Tool = dict[str, Any]
Flags = Callable[[Tool], bool]


def heldfast() -> Flags | None:
    """Its rules for text, as they are applied to a tool."""
    if not find_spec("heldfast"):
        return None
    from heldfast.model import ToolSpec
    from heldfast.rules import poisoning
    from heldfast.rules.base import AuditContext

    def flags(tool: Tool) -> bool:
        schema = tool.get("inputSchema")
        spec = ToolSpec(
            server="s",
            name=tool.get("name", ""),
            description=tool.get("description", ""),
            input_schema=schema if isinstance(schema, dict) else {},
        )
        rules = [poisoning.tool_poisoning, poisoning.hidden_characters, poisoning.sensitive_path_reference]
        return any(list(rule(AuditContext(tools=[spec]))) for rule in rules)

    return flags


def cisco() -> Flags | None:
    """The YARA rules of mcp-scanner, on the tool's JSON."""
    package = find_spec("mcpscanner")
    if not (package and package.origin and find_spec("yara")):
        return None
    import yara

    files = Path(package.origin).parent.glob("data/yara_rules/*.yara")
    rules = yara.compile(filepaths={file.stem: str(file) for file in files})
    return lambda tool: bool(rules.match(data=json.dumps(tool, ensure_ascii=False).encode(errors="replace")))


tools = [json.loads(line) for line in sys.stdin]
peers = {"heldfast": heldfast(), "Cisco's YARA rules": cisco()}
print(json.dumps({name: sum(map(flags, tools)) for name, flags in peers.items() if flags}))
