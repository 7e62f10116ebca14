// Reads a configuration file in YAML, JSON with comments, or TOML. No message quotes it, since it may hold secrets.
import { type ParseError, parse as parseJsonc, printParseErrorCode } from "jsonc-parser";
import { parse as parseToml, TomlError } from "smol-toml";
import { isMap, isPair, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import { DefsealError } from "../core/errors.js";

/** What pasting, merging or an editor leaves in a file, where a parser's own words would not tell it. */
const USUAL_CAUSES: [RegExp, string][] = [
  [/^\s*```/, "it has a Markdown code fence"],
  [/^(<{7}|={7}|>{7})/, "it has a merge conflict marker"],
  [/\u00a0/, "it has a no-break space"],
  [/[“”‘’]/, "strings need straight quotes"],
  [/\r(?!$)/, "its lines end in a lone carriage return"],
];

function syntaxError(format: string, text: string, parsersReason: string, line: number): DefsealError {
  const faulty = text.split("\n")[line - 1] ?? "";
  const reason = text.trim() ? (USUAL_CAUSES.find(([sign]) => sign.test(faulty))?.[1] ?? parsersReason) : "it is empty";
  const message = `This is not ${format}: ${reason} (line ${line}). Correct the configuration.`;
  return new DefsealError("invalid_config", message, { line });
}

export const isTomlPath = (path: string): boolean => /\.toml$/i.test(path);

export function parseConfigText(path: string, text: string): unknown {
  if (isTomlPath(path)) return fromToml(text);
  return /\.jsonc?$/i.test(path) || (!/\.ya?ml$/i.test(path) && /^\s*[{/]/.test(text))
    ? fromJsonc(text)
    : fromYaml(text.replace(/\r\n?/g, "\n"));
}

function fromJsonc(text: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parseJsonc(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (!first) return value;
  const reason = printParseErrorCode(first.error)
    .replace(/\B[A-Z]/g, " $&")
    .toLowerCase();
  throw syntaxError("JSON", text, reason, text.slice(0, first.offset).split("\n").length);
}

function fromToml(text: string): unknown {
  try {
    return parseToml(text);
  } catch (error) {
    throw error instanceof TomlError ? syntaxError("TOML", text, "bad syntax", error.line) : error;
  }
}

function fromYaml(text: string): unknown {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const [first] = document.errors;
  if (first)
    throw syntaxError(
      "YAML",
      text,
      first.code.toLowerCase().replaceAll("_", " "),
      lineCounter.linePos(first.pos[0]).line,
    );
  // In `args: [--port, 8080]` and `env: {DEBUG: true}` people mean the text as they typed it.
  visit(document, {
    Pair(_, { key, value }) {
      if (!isScalar(key) || !["args", "env", "headers"].includes(String(key.value)) || !(isSeq(value) || isMap(value)))
        return;
      for (const item of value.items) {
        const scalar = isPair(item) ? item.value : item;
        if (isScalar(scalar) && typeof scalar.value !== "string") scalar.value = scalar.source ?? "";
      }
    },
  });
  try {
    return document.toJS();
  } catch {
    throw syntaxError("YAML", text, "an alias is undefined or expands too far", 1);
  }
}
