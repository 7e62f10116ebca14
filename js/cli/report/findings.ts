// What a scan found, as lines of text.
import { reveal } from "../../core/instance.js";
import type { ScanFinding } from "../../core/types.js";
import { subjectOf } from "../../review/subjects.js";
import { type Look, tint, wrap } from "./text.js";

export function describeFindings(findings: ScanFinding[], look: Look = {}, withServers = false): string[] {
  return findings.flatMap((finding) => {
    const { server, level, pointer, rule, message, excerpt } = finding;
    const subject = (withServers && server !== null ? `${reveal(server)}: ` : "") + subjectOf(finding);
    const place = pointer ? ` ${tint("dim", reveal(pointer), look)}` : "";
    return [
      `  ${tint(level === "high" ? "red" : "yellow", level.padEnd(8), look)} ${tint("bold", subject, look)}${place}: ${message} [${rule}]`,
      ...wrap([{ text: excerpt, change: "same" }], look).map((line) => `           │ ${line}`),
    ];
  });
}
