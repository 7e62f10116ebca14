// Changes as lines of text. A server's text has its hidden characters revealed, and is printed behind a bar so that it
// cannot be mistaken for defseal's own output.
import { reveal } from "../../core/instance.js";
import type { Change, Detail, JsonValue, Severity } from "../../core/types.js";
import { type Group, groupChanges } from "../../review/groups.js";
import { type Piece, wordDiff } from "../../review/words.js";
import { count, paint, type Style } from "../output.js";

export interface Look {
  /** Show every added character, as approving needs. */
  whole?: boolean;
  /** No colour, whatever the terminal. */
  plain?: boolean;
}

const STYLES: Record<Severity, Style> = { critical: "magenta", major: "red", minor: "yellow", equivalent: "dim" };
const WIDTH = 100;
const CONTEXT = 60;
const EXCERPT = 400;
const NAMED = 3;

const tint = (style: Style, text: string, look: Look): string => (look.plain ? text : paint(style, text));

export function subjectOf({ kind, name }: Change): string {
  return kind === "instructions" ? kind : `${kind === "prompt" ? "prompt " : ""}${reveal(name)}`;
}

function subjectOfGroup({ changes, places, detail }: Group, look: Look): string {
  const [first] = changes;
  const times = places > changes.length ? `, ${count(places, "place")}` : "";
  if (!first || changes.length === 1) return (first ? subjectOf(first) : "") + times;
  // For a removal, the tools' names are all there is to report, so list every one.
  const named = look.whole || detail.rule === "definition_removed" ? changes : changes.slice(0, NAMED);
  const names = named.map(({ name }) => reveal(name)).join(", ") + (named.length < changes.length ? ", …" : "");
  return `${count(changes.length, first.kind)} (${names})${times}`;
}

export function describeChanges(changes: Change[], look: Look = {}): string[] {
  return groupChanges(changes).flatMap((group) => describeGroup(group, look));
}

export function describeGroup(group: Group, look: Look): string[] {
  const { severity, pointer, message } = group.detail;
  const place = pointer && !group.varies ? ` ${tint("dim", reveal(pointer), look)}` : "";
  const heading = `  ${tint(STYLES[severity], severity.padEnd(8), look)} ${tint("bold", subjectOfGroup(group, look), look)}${place}: ${message}`;
  const pieces = group.varies ? [] : piecesOf(group.detail);
  const isBrief = pieces.every(({ text }) => /^[\w.-]{0,12}$/.test(text));
  const body = wrap(
    pieces.map((piece, index) => shorten(piece, index, pieces.length, look)),
    look,
  );
  return isBrief ? [[heading, ...body].join(" ")] : [heading, ...body.map((line) => `           │ ${line}`)];
}

function textOf(value: JsonValue): string {
  if (typeof value === "string") return `"${reveal(value, true)}"`;
  if (Array.isArray(value)) return `[${value.map(textOf).join(", ")}]`;
  if (value === null || typeof value !== "object") return String(value);
  // The name is in the heading, and the description is what a reader wants first.
  const members = Object.entries(value).sort(
    ([left], [right]) => Number(right === "description") - Number(left === "description"),
  );
  return `{${members.map(([name, member]) => `${reveal(name)}: ${textOf(member)}`).join(", ")}}`;
}

function piecesOf({ before, after }: Detail): Piece[] {
  if (typeof before === "string" && typeof after === "string") return wordDiff(before, after);
  const sides = [
    [before, "removed"],
    [after, "added"],
  ] as const;
  return sides.flatMap(([value, change]) => (value === undefined ? [] : [{ text: textOf(value), change }]));
}

/** Puts text on one line, so that a server cannot push any of it out of sight or imitate the markers of a diff. */
function flatten(text: string): string {
  return text
    .replace(/\s{12,}/g, (gap) => ` ‹${gap.length} blanks› `)
    .replace(/[\n\r\t]/g, (blank) => JSON.stringify(blank).slice(1, -1))
    .replace(/\[(?=-)|-(?=\])|\{(?=\+)|\+(?=\})/g, "$&\\");
}

function shorten(piece: Piece, index: number, pieces: number, look: Look): Piece {
  const { change } = piece;
  const text = flatten(piece.text);
  if (change === "same") {
    if (text.length <= 2 * CONTEXT) return { change, text };
    const start = index > 0 ? text.slice(0, CONTEXT).replace(/ \S*$/, " ") : "";
    const end = index < pieces - 1 ? text.slice(-CONTEXT).replace(/^\S* /, " ") : "";
    return { change, text: `${start}…${end}`.toWellFormed() };
  }
  const isCut = text.length > EXCERPT + 40 && !look.whole;
  return {
    change,
    text: isCut ? `${text.slice(0, EXCERPT).toWellFormed()}… ‹${text.length - EXCERPT} more characters›` : text,
  };
}

function wrap(pieces: Piece[], look: Look): string[] {
  const lines: string[] = [];
  let [line, room] = ["", WIDTH];
  for (const { text, change } of pieces) {
    const marked = { same: text, removed: `[-${text}-]`, added: `{+${text}+}` }[change];
    const style = ({ same: "dim", removed: "red", added: "green" } as const)[change];
    let run = "";
    for (const [word] of marked.matchAll(/\S{1,80} ?|\s/gu)) {
      if (word.length > room) {
        lines.push((line + (run && tint(style, run, look))).trimEnd());
        [line, run, room] = ["", "", WIDTH];
      }
      run += word;
      room -= word.length;
    }
    line += tint(style, run, look);
  }
  return line ? [...lines, line] : lines;
}
