// Markdown for a pull request. Text from a server or a file appears only inside code, where it cannot become a link, an
// image, a mention or markup.

import { reveal } from "../../core/instance.js";
import { redact } from "../../core/secrets.js";
import { findingsOf } from "../../review/subjects.js";
import { describeChanges, describeRisks } from "./changes.js";
import { describeFindings } from "./findings.js";
import type { Outcome } from "./outcome.js";

/** GitHub refuses a comment of more than 65,536 characters. */
const MAX_CHARACTERS = 65_000;
const CUT = "**This report is cut to fit a comment.** To see all of it, run the same command with `--full`.";

function ticksAround(text: string, least: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), least));
}

function inline(text: string): string {
  const [ticks, padding] = [ticksAround(text, 1), text.includes("`") ? " " : ""];
  return ticks + padding + text + padding + ticks;
}

function block(text: string): string {
  const fence = ticksAround(text, 3);
  return `${fence}text\n${text}\n${fence}`;
}

function section(
  { subject, status, verdict, changes, next, error }: Outcome,
  room = Number.POSITIVE_INFINITY,
): string[] {
  const heading = `### ${status === "passed" ? "✓" : "✗"} ${inline(reveal(subject))}: ${verdict}`;
  if (error) return [heading, block(`[${error.code}] ${redact(error.message)}`)];
  const shown = status === "not_pinned" ? [] : changes;
  const describe = (whole: boolean): string =>
    [
      ...describeRisks(shown, { plain: true }),
      ...describeFindings(findingsOf(shown), { plain: true }),
      ...describeChanges(shown, { plain: true, whole }),
    ].join("\n");
  const whole = describe(true);
  const text = whole.length <= room ? whole : describe(false).slice(0, Math.max(room, 0)).toWellFormed();
  return [heading, ...(text ? [block(text)] : []), ...(next && status !== "passed" ? [`Next: ${inline(next)}`] : [])];
}

export function toMarkdown(outcomes: Outcome[], full = false): string {
  const page = (room?: number, ...notes: string[]): string =>
    ["## defseal", ...notes, ...outcomes.flatMap((outcome) => section(outcome, room))].join("\n\n");
  const whole = page();
  if (full || whole.length <= MAX_CHARACTERS) return whole;
  const sharing = outcomes.filter(({ changes }) => changes.length > 0).length;
  return page((MAX_CHARACTERS - page(0, CUT).length) / sharing - 20, CUT);
}
