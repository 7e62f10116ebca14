// Small edits to the members of a host's file. Each leaves every other byte alone.
import { isTable, type Table } from "../config/host-entries.js";
import { type ConfigText, type Edit, leaveAlone } from "./config-text.js";
import type { Member } from "./spans.js";

export const literals = (words: string[]): string => words.map((word) => JSON.stringify(word)).join(", ");
export const insert = (at: number, text: string): Edit => ({ start: at, end: at, text });
export const byHand = (): never => leaveAlone("It has settings or a layout that wrap did not write. Edit it by hand.");

export function entryAt(config: ConfigText, path: string[]): Table {
  const entry = config.at(path);
  return isTable(entry) ? entry : leaveAlone("It is not a map of settings. Correct it.");
}

/** A member's key with another last part, keeping its quotes and any dotted path. */
const keyLike = (config: ConfigText, { key }: Member, name: string): string =>
  config.slice(key).replace(/[\w-]+(?=["']?$)/, name);

export function renamed(config: ConfigText, path: string[], name: string): ConfigText {
  const member = config.member(path);
  return config.edited([{ ...member.key, text: keyLike(config, member, name) }]);
}

export const withValue = (config: ConfigText, path: string[], text: string): ConfigText =>
  config.edited([{ ...config.member(path).value, text }]);

/** Adds a line after the one that `offset` is in, so that a comment stays with its own. */
function onNewLine(config: ConfigText, offset: number, line: string): ConfigText {
  const lineEnd = offset + config.text.slice(offset).search(/\r?\n|$/);
  return config.edited([insert(lineEnd, `${config.text.includes("\r\n") ? "\r\n" : "\n"}${line}`)]);
}

export const pair = (config: ConfigText, name: string, value: string): string =>
  config.isToml ? `${name} = ${value}` : `"${name}": ${value}`;

/** Adds a member after the one at `path`. */
export function addedAfter(config: ConfigText, path: string[], name: string, value: string): ConfigText {
  const after = config.member(path);
  const member = `${keyLike(config, after, name)}${config.isToml ? " =" : ":"} ${value}`;
  return after.ownsLine
    ? onNewLine(config, after.value.end, member)
    : config.edited([insert(after.value.end, `, ${member}`)]);
}

/** Adds a member at the start of the map at `path`. */
export function addedFirst(config: ConfigText, path: string[], name: string, value: string): ConfigText {
  const [map, member] = [config.member(path), pair(config, name, value)];
  if (map.section) return onNewLine(config, map.value.start, member);
  return config.edited([insert(map.value.start + 1, config.entries(path).length > 0 ? `${member}, ` : member)]);
}

/** Takes out a member, with the comma or line end that parts it from the others. */
export function removed(config: ConfigText, path: string[]): ConfigText {
  const { key, value, ownsLine, section } = config.member(path);
  const { start, end } = section ?? { start: key.start, end: value.end };
  const cut = (from: number, to: number): ConfigText => config.edited([{ start: from, end: to, text: "" }]);
  const before = config.text.slice(0, start).trimEnd();
  const lineBreak = /\r?\n[ \t]*$/.exec(config.text.slice(before.length, start))?.[0] ?? "";
  if (ownsLine) return cut(start - lineBreak.length, end);
  if (before.endsWith(",") && !lineBreak) return cut(before.length - 1, end);
  const comma = /^\s*, ?/.exec(config.text.slice(end))?.[0];
  if (comma === undefined) return cut(before.endsWith(",") ? before.length - 1 : start, end);
  const isAloneOnLine = /^\r?\n/.test(config.text.slice(end + comma.length));
  return cut(isAloneOnLine ? start - lineBreak.length : start, end + comma.length);
}
