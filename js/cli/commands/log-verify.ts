import { type LogRemark, type LogVerdict, verifyLog } from "../../api/verify-log.js";
import { DefsealError } from "../../core/errors.js";
import { readVerifyingKey } from "../../store/key-file.js";
import { labelOf, readChunks, readRaw, sizeOf } from "../../store/read.js";
import { clearProgress, count, mark, paint, print, printJson, showProgress } from "../output.js";
import { FINDING, FINE } from "../status.js";

interface Flags {
  key?: string[];
  hmacKey?: string[];
  head?: string;
  json?: boolean;
}

const SHOWN = 20;
const BAR_WIDTH = 30;

export async function run(files: string[], { key = [], hmacKey = [], head, json }: Flags): Promise<number> {
  if (key.length + hmacKey.length === 0)
    throw new DefsealError("usage", "Give the signer's public key with --key, or --hmac-key.");
  const total = files.reduce((sum, file) => sum + sizeOf(file), 0);
  const verdict = await verifyLog(files.map(readChunks), {
    keys: key.map((path) => readVerifyingKey(path)),
    hmacKeys: hmacKey.map((path) => readVerifyingKey(path, true)),
    head: head === undefined ? undefined : await readRaw(head),
    onProgress: (bytes) => showProgress(progressBar(bytes, total)),
  }).finally(clearProgress);

  const named = (remarks: LogRemark[]): object[] => remarks.map((remark) => ({ ...remark, file: files[remark.file] }));
  if (json) printJson({ ...verdict, problems: named(verdict.problems), warnings: named(verdict.warnings) });
  else print(...describe(verdict, files));
  return verdict.ok ? FINE : FINDING;
}

function progressBar(bytes: number, total: number): string {
  const share = Math.min(1, bytes / total);
  const bar = "█".repeat(share * BAR_WIDTH).padEnd(BAR_WIDTH, "░");
  return total > 0 ? `Verifying ${bar} ${Math.floor(share * 100)}%` : `Verifying… ${Math.floor(bytes / 2 ** 20)} MiB`;
}

function describe({ ok, records, head, problems, warnings }: LogVerdict, files: string[]): string[] {
  const list = (remarks: LogRemark[], label: string): string[] => [
    ...remarks
      .slice(0, SHOWN)
      .map(({ code, file, line, message }) => `  ${label} ${labelOf(files[file] ?? "")}:${line} [${code}] ${message}`),
    ...(remarks.length > SHOWN ? [`  … and ${remarks.length - SHOWN} more; --json lists them.`] : []),
  ];
  const outcome = ok
    ? `Verified ${count(records, "record")}. Head: ${head}`
    : `The log does not verify: ${count(problems.length, "problem")} in ${count(records, "record")}.`;
  return [
    `${mark(ok)} ${outcome}`,
    ...list(problems, paint("red", "problem")),
    ...list(warnings, paint("yellow", "warning")),
  ];
}
