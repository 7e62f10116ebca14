import { once } from "node:events";
import { DefsealError } from "../../core/errors.js";
import { reveal } from "../../core/instance.js";
import { ENTRY_KINDS, type TimelineEntry, timelineEntry } from "../../review/timeline.js";
import { labelOf, readChunks } from "../../store/read.js";
import { LineSplitter } from "../../transport/lines.js";
import { escapeInvisible, paint, type Style, warn } from "../output.js";
import { FINE } from "../status.js";

interface Flags {
  server?: string;
  tool?: string;
  kind?: string[];
  since?: string;
  until?: string;
  json?: boolean;
}

const UNITS_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const STYLES: Record<string, Style> = {
  drift: "yellow",
  definitions: "yellow",
  refusal: "red",
  unreadable: "red",
  break: "red",
  checkpoint: "dim",
};

export async function run(files: string[], flags: Flags): Promise<number> {
  const wanted = filterOf(flags);
  let shown = 0;
  for (const file of await oldestFirst(files)) {
    for await (const entries of entriesIn(file)) {
      const lines = entries.filter(wanted).map((entry) => {
        const separator = shown++ === 0 ? '{"entries":[\n' : ",\n";
        return flags.json ? separator + escapeInvisible(JSON.stringify(entry)) : `${describe(entry)}\n`;
      });
      if (process.stdout.destroyed) return FINE;
      if (!process.stdout.write(lines.join(""))) await once(process.stdout, "drain").catch(() => {});
    }
  }
  if (flags.json) process.stdout.write(shown === 0 ? '{"entries":[]}\n' : "\n]}\n");
  else
    warn(
      "unverified",
      `${shown === 0 ? "No record matches. " : ""}This shows what the file says; defseal log verify checks it.`,
    );
  return FINE;
}

async function* entriesIn(file: string): AsyncGenerator<TimelineEntry[]> {
  const entries: TimelineEntry[] = [];
  const splitter = new LineSplitter({
    line: (bytes) => {
      for (const line of bytes.toString().split("\r")) if (line.trim()) entries.push(timelineEntry(line));
    },
    overflow: () => warn("too_large", `A line of ${labelOf(file)} is longer than 64 MiB, and is not shown.`),
  });
  for await (const chunk of readChunks(file)) {
    splitter.push(chunk);
    yield entries.splice(0);
  }
  splitter.end();
  yield entries;
}

async function oldestFirst(files: string[]): Promise<string[]> {
  if (files.length === 1) return files;
  const starts = new Map<string, string>();
  for (const file of files.filter((name) => name !== "-")) {
    for await (const [first] of entriesIn(file)) {
      if (first) starts.set(file, first.timestamp);
      if (first) break;
    }
  }
  return files.toSorted((left, right) => ((starts.get(left) ?? "") < (starts.get(right) ?? "") ? -1 : 1));
}

function timeOf(flag: string, text: string): number {
  const [, amount, unit = ""] = /^(\d+)([smhd])$/.exec(text) ?? [];
  const time = amount
    ? Date.now() - Number(amount) * (UNITS_MS[unit] ?? 0)
    : Date.parse(/T[\d:.]+$/.test(text) ? `${text}Z` : text);
  if (Number.isNaN(time) || !(amount || /^\d{4}-\d\d-\d\d(T|$)/.test(text))) {
    throw new DefsealError(
      "usage",
      `${flag} is not a time. Write 2026-08-21, 2026-08-21T12:00Z, or an age such as 2h.`,
    );
  }
  return time;
}

function filterOf({ server, tool, kind, since, until }: Flags): (entry: TimelineEntry) => boolean {
  if (kind?.some((name) => !ENTRY_KINDS.includes(name)))
    throw new DefsealError("usage", `--kind is one of ${ENTRY_KINDS.join(", ")}.`);
  const [from, to] = [since && timeOf("--since", since), until && timeOf("--until", until)];
  return (entry) =>
    (server === undefined || entry.server === server) &&
    (tool === undefined || entry.tool === tool) &&
    (kind === undefined || kind.includes(entry.kind)) &&
    (!from || Date.parse(entry.timestamp) >= from) &&
    (!to || Date.parse(entry.timestamp) <= to);
}

function describe({ timestamp, kind, server, tool, summary }: TimelineEntry): string {
  const [style, label] = [STYLES[kind], kind.padEnd(11)];
  const subject = reveal([server, tool].filter(Boolean).join("/"));
  return [reveal(timestamp).padEnd(24), style ? paint(style, label) : label, subject, reveal(summary)]
    .filter(Boolean)
    .join("  ");
}
