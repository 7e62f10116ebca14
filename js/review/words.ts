import { diffArrays } from "diff";
import { reveal } from "../core/instance.js";

export interface Piece {
  text: string;
  change: "same" | "removed" | "added";
}

/** Past this many differing words and gaps, a rewrite reads better whole, and the search would take quadratic time. */
const MAX_EDITS = 80;

/** Cutting a longer text into words would take gigabytes. */
const MAX_CHARACTERS = 2 ** 20;

/**
 * Splits text into words and the gaps between them. Hidden characters are revealed first, because whether a character
 * counts as hidden depends on its neighbours.
 */
const tokensOf = (text: string): string[] =>
  text.length > MAX_CHARACTERS ? [reveal(text, true)] : (reveal(text, true).match(/\s+|\S+/g) ?? []);

/** The difference word by word, with hidden characters revealed. */
export function wordDiff(before: string, after: string): Piece[] {
  const [old, current] = [tokensOf(before), tokensOf(after)];
  const parts = diffArrays(old, current, { maxEditLength: MAX_EDITS }) ?? aroundCommonEnds(old, current);
  const pieces: Piece[] = [];
  let [removed, added] = ["", ""];
  const flush = (): void => {
    if (removed) pieces.push({ text: removed, change: "removed" });
    if (added) pieces.push({ text: added, change: "added" });
    [removed, added] = ["", ""];
  };
  parts.forEach((part, index) => {
    const text = part.value.join("");
    // Mark a space or short word between two changed phrases as changed too, so that they read as one phrase.
    const isBridge = text.length <= 4 && index > 0 && index < parts.length - 1;
    if (part.added || part.removed || isBridge) {
      if (!part.added) removed += text;
      if (!part.removed) added += text;
    } else if (text) {
      flush();
      pieces.push({ text, change: "same" });
    }
  });
  flush();
  return pieces;
}

function aroundCommonEnds(old: string[], current: string[]): { value: string[]; added?: boolean; removed?: boolean }[] {
  const shorter = Math.min(old.length, current.length);
  let [start, end] = [0, 0];
  while (start < shorter && old[start] === current[start]) start++;
  while (start + end < shorter && old.at(-1 - end) === current.at(-1 - end)) end++;
  return [
    { value: old.slice(0, start) },
    { value: old.slice(start, old.length - end), removed: true },
    { value: current.slice(start, current.length - end), added: true },
    { value: old.slice(old.length - end) },
  ];
}
