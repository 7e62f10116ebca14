// Markdown for a pull request. Text from a server or a file appears only inside code, where it cannot become a link, an
// image, a mention or markup.
import { reveal } from "../../core/instance.js";
import { redact } from "../../core/secrets.js";
import { describeChanges } from "./changes.js";
import type { Outcome } from "./outcome.js";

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

function section({ subject, status, verdict, changes, next, error }: Outcome): string[] {
  const heading = `### ${status === "passed" ? "✓" : "✗"} ${inline(reveal(subject))}: ${verdict}`;
  if (error) return [heading, block(`[${error.code}] ${redact(error.message)}`)];
  const lines = status === "not_pinned" ? [] : describeChanges(changes, { plain: true });
  return [
    heading,
    ...(lines.length > 0 ? [block(lines.join("\n"))] : []),
    ...(next && status !== "passed" ? [`Next: ${inline(next)}`] : []),
  ];
}

export function toMarkdown(outcomes: Outcome[]): string {
  return ["## defseal", ...outcomes.flatMap(section)].join("\n\n");
}
