// Where a member stands in the text of a file, so that an edit can leave every other byte alone.
import { type Node, parseTree } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";

export interface Span {
  start: number;
  end: number;
}

export interface Member {
  key: Span;
  value: Span;
  /** The items, if the value is an array. */
  items: Span[];
  /** Whether a line end parts it from the next member, and not a comma. */
  ownsLine: boolean;
  /** For a TOML table under a `[header]`: all of it. Its `value` is what follows the header. */
  section?: Span;
}

const spanOf = ({ offset, length }: Node): Span => ({ start: offset, end: offset + length });

export function jsonMember(text: string, path: string[]): Member | undefined {
  let [key, value]: (Node | undefined)[] = [undefined, parseTree(text, [], { allowTrailingComma: true })];
  for (const name of path) {
    // Of a repeated name, parsers keep the last.
    const matches: Node[] = value?.children?.filter((member) => member.children?.[0]?.value === name) ?? [];
    [key, value] = matches.at(-1)?.children ?? [];
  }
  if (!key || !value) return undefined;
  return { key: spanOf(key), value: spanOf(value), items: (value.children ?? []).map(spanOf), ownsLine: false };
}

const TOML_TOKEN =
  /#.*|"""(?:\\[\s\S]|[^\\])*?"{3,5}|'''[\s\S]*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|[[\]{}=,]|\d{4}-\d\d-\d\d \d[\w:.+-]*|[^\s[\]{}=,#"']+/g;

/** The parts of a dotted key, with its quotes and escapes read by the real parser. */
function keyParts(key: string): string[] {
  const parts: string[] = [];
  for (let table: unknown = parseToml(`${key} = 0`); typeof table === "object" && table; [table] = Object.values(table))
    parts.push(...Object.keys(table));
  return parts;
}

/** `text` must be valid TOML. */
export function tomlMember(text: string, path: string[]): Member | undefined {
  const tokens = [...text.matchAll(TOML_TOKEN)].filter(([word]) => !word.startsWith("#"));
  let at = 0;
  let found: Member | undefined;
  const isAt = (word: string): boolean => tokens[at]?.[0] === word;
  const isBefore = (word: string): boolean => at < tokens.length && !isAt(word);
  const since = (first: number): Span => ({
    start: tokens[first]?.index ?? 0,
    end: (tokens[at - 1]?.index ?? 0) + (tokens[at - 1]?.[0].length ?? 0),
  });

  function readKey(until: string): [Span, string[]] {
    const first = at;
    while (isBefore(until)) at++;
    const span = since(first);
    at++;
    return [span, keyParts(text.slice(span.start, span.end))];
  }

  function readValue(own: string[]): Pick<Member, "value" | "items"> {
    const [first, items] = [at, [] as Span[]];
    const close = isAt("[") ? "]" : isAt("{") ? "}" : undefined;
    at++;
    if (close) {
      while (isBefore(close)) {
        if (isAt(",")) at++;
        else if (close === "}") readMember(own, false);
        else items.push(readValue([...own, "[]"]).value);
      }
      at++;
    }
    return { value: since(first), items };
  }

  function readMember(table: string[], ownsLine: boolean): void {
    const [key, parts] = readKey("=");
    const own = [...table, ...parts];
    const member = { key, ownsLine, ...readValue(own) };
    if (JSON.stringify(own) === JSON.stringify(path)) found = member;
  }

  for (let table: string[] = []; at < tokens.length; ) {
    if (isAt("[")) {
      const first = at;
      while (isAt("[")) at++;
      const [key, parts] = readKey("]");
      if (isAt("]")) at++;
      const start = since(first).end;
      table = parts;
      while (isBefore("[")) readMember(table, true);
      const section = since(first);
      if (JSON.stringify(table) === JSON.stringify(path))
        found = { key, value: { start, end: section.end }, items: [], ownsLine: true, section };
    } else readMember(table, true);
  }
  return found;
}
