// SARIF 2.1.0, for code scanners. Each result points at the line of the lock that it contradicts.
import { isAbsolute, relative, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { visit } from "jsonc-parser";
import { reveal } from "../../core/instance.js";
import { redact } from "../../core/secrets.js";
import type { Change, Detail, Severity } from "../../core/types.js";
import { decodeSaved, readLockBytes } from "../../store/read.js";
import { VERSION } from "../../version.js";
import { describeGroup } from "./changes.js";
import type { Outcome } from "./outcome.js";

interface Result {
  ruleId: string;
  [member: string]: unknown;
}

const LEVELS: Record<Severity, string> = { critical: "error", major: "error", minor: "warning", equivalent: "note" };
const SECTIONS = { tool: "tools", prompt: "prompts", instructions: "instructions" };

/** In a SARIF message, brackets make links and braces make placeholders. */
const literal = (text: string): { text: string } => ({
  text: text.replace(/[\\[\]]/g, "\\$&").replace(/[{}]/g, "$&$&"),
});

/** The line of every member of a lock, by its path. */
function linesOf(lock: string): Map<string, number> {
  const lines = new Map<string, number>();
  const bytes = readLockBytes(lock);
  visit(bytes ? decodeSaved(lock, bytes).toString() : "", {
    onObjectProperty: (name, _offset, _length, line, _column, parent) =>
      void lines.set([...parent(), name].join("\0"), line + 1),
  });
  return lines;
}

function pathInLock(server: string, change?: Change, detail?: Detail): string[] {
  if (!change) return ["servers", server];
  const tokens = (detail?.pointer.split("/").slice(1) ?? []).map((token) =>
    token.replaceAll("~1", "/").replaceAll("~0", "~"),
  );
  const pin = [SECTIONS[change.kind], ...(change.kind === "instructions" ? [] : [change.name])];
  return ["servers", server, ...pin, ...(tokens.length > 0 ? ["definition", ...tokens] : [])];
}

function uriOf(file: string): string {
  const path = relative(".", file);
  return path.startsWith("..") || isAbsolute(path)
    ? pathToFileURL(file).href
    : path.split(sep).map(encodeURIComponent).join("/");
}

function resultsOf({ subject, status, verdict, changes, file, next }: Outcome, lines: Map<string, number>): Result[] {
  const at = (path: string[]): object[] => {
    // A new member has no line in the lock, so point at its nearest parent that has one.
    const startLine = path.map((_, cut) => lines.get(path.slice(0, path.length - cut).join("\0"))).find(Boolean) ?? 1;
    return [{ physicalLocation: { artifactLocation: { uri: uriOf(file) }, region: { startLine } } }];
  };
  if (status === "not_pinned") {
    return [
      {
        ruleId: status,
        level: "error",
        message: literal(`${reveal(subject)}: ${verdict} Next: ${next}`),
        locations: at(pathInLock(subject)),
      },
    ];
  }
  return changes.flatMap((change) =>
    change.details.map((detail) => {
      const described = describeGroup({ detail, changes: [change], places: 1, varies: false }, { plain: true });
      return {
        ruleId: detail.rule,
        level: LEVELS[detail.severity],
        message: literal(`${reveal(subject)}: ${described.map((line) => line.trim()).join("\n")}`),
        locations: at(pathInLock(subject, change, detail)),
        properties: { severity: detail.severity },
      };
    }),
  );
}

export function toSarif(outcomes: Outcome[]): object {
  const locks = new Set(outcomes.filter(({ changes }) => changes[0]?.server).map(({ file }) => file));
  const lines = new Map([...locks].map((lock) => [lock, linesOf(lock)]));
  const results = outcomes.flatMap((outcome) => resultsOf(outcome, lines.get(outcome.file) ?? new Map()));
  const rules = [...new Set(results.map(({ ruleId }) => ruleId))].map((id) => ({
    id,
    shortDescription: { text: id.replaceAll("_", " ") },
  }));
  const failures = outcomes.flatMap(({ subject, error }) =>
    error ? [{ level: "error", message: literal(`${reveal(subject)}: ${error.code}: ${redact(error.message)}`) }] : [],
  );
  const invocation = { executionSuccessful: failures.length === 0, toolExecutionNotifications: failures };
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool: { driver: { name: "defseal", version: VERSION, rules } }, invocations: [invocation], results }],
  };
}
