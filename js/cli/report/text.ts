// A server's text as lines. Its hidden characters have been revealed, and it is printed behind a bar so that it cannot be
// mistaken for defseal's own output.
import type { Piece } from "../../review/words.js";
import { paint, type Style } from "../output.js";

export interface Look {
  /** Show every added character, as approving needs. */
  whole?: boolean | undefined;
  /** No colour, whatever the terminal. */
  plain?: boolean;
}

const WIDTH = 100;

export const tint = (style: Style, text: string, look: Look): string => (look.plain ? text : paint(style, text));

/** Puts text on one line, so that a server cannot push any of it out of sight or imitate the markers of a diff. */
export function flatten(text: string): string {
  return text
    .replace(/\s{12,}/g, (gap) => ` ‹${gap.length} blanks› `)
    .replace(/[\n\r\t]/g, (blank) => JSON.stringify(blank).slice(1, -1))
    .replace(/\[(?=-)|-(?=\])|\{(?=\+)|\+(?=\})/g, "$&\\");
}

/** The start and the end of an unchanged text that lies between changes. */
export function aroundChanges(text: string, index: number, pieces: number, context: number): string {
  if (text.length <= 2 * context) return text;
  const start = index > 0 ? text.slice(0, context).replace(/ \S*$/, " ") : "";
  const end = index < pieces - 1 ? text.slice(-context).replace(/^\S* /, " ") : "";
  return `${start}…${end}`.toWellFormed();
}

/** `unchanged` is the style of the pieces that are neither added nor removed. */
export function wrap(pieces: Piece[], look: Look, unchanged: Style = "dim"): string[] {
  const lines: string[] = [];
  let [line, room] = ["", WIDTH];
  for (const { text, change } of pieces) {
    const marked = { same: text, removed: `[-${text}-]`, added: `{+${text}+}` }[change];
    const style = ({ same: unchanged, removed: "red", added: "green" } as const)[change];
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
