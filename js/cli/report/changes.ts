// Changes as lines of text, each with its place.
import { reveal } from "../../core/instance.js";
import type { Change, Detail, JsonValue, Risk, Severity } from "../../core/types.js";
import { type Group, groupByRisk, groupChanges } from "../../review/groups.js";
import { riskOf, subjectsOf } from "../../review/subjects.js";
import { type Piece, wordDiff } from "../../review/words.js";
import { count, type Style } from "../output.js";
import { aroundChanges, flatten, type Look, tint, wrap } from "./text.js";

const STYLES: Record<Severity, Style> = { critical: "magenta", major: "red", minor: "yellow", equivalent: "dim" };
const RISK_STYLES: Record<Risk, Style> = { high: "red", medium: "yellow", low: "dim" };
const CONTEXT = 60;
const EXCERPT = 400;

function subjectOfGroup({ changes, places, detail }: Group, look: Look): string {
  const times = places > changes.length ? `, ${count(places, "place")}` : "";
  // For a removal, the tools' names are all there is to report, so list every one.
  return subjectsOf(changes, look.whole || detail.rule === "definition_removed") + times;
}

/** Each change's risk, and the calls that it stops, highest risk first. */
export function describeRisks(changes: Change[], look: Look = {}): string[] {
  return groupByRisk(changes).map(
    (alike) => `  ${tint(RISK_STYLES[alike[0].risk], riskOf(alike[0]), look)}: ${subjectsOf(alike, true)}`,
  );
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

function shorten(piece: Piece, index: number, pieces: number, look: Look): Piece {
  const { change } = piece;
  const text = flatten(piece.text);
  if (change === "same") return { change, text: aroundChanges(text, index, pieces, CONTEXT) };
  if (text.length <= EXCERPT + 40 || look.whole) return { change, text };
  const rest = `‹${text.length - EXCERPT} more characters; --full shows them›`;
  return { change, text: `${text.slice(0, EXCERPT).toWellFormed()}… ${rest}` };
}
