// Long jobs, off the page's thread. The worker runs the page's own script, and so the same wasm.

import { type LogVerdict, type VerifyLogOptions, verifyLog } from "../api/verify-log.js";
import { runVectors } from "../conformance/run.js";
import { asDefsealError } from "../core/errors.js";
import { ENTRY_KINDS, timelineEntry } from "../review/timeline.js";

/** Where each record is, and its kind as an index into `ENTRY_KINDS`. */
export type Row = [file: number, line: number, start: number, end: number, kind: number];

export interface LogResult {
  verdict: LogVerdict | undefined;
  rows: Row[];
}

export interface Tally {
  name: string;
  total: number;
  failed: string[];
}

type Progress = (share: number) => void;

function rowsOf(bytes: Uint8Array, file: number): { rows: Row[]; since: string } {
  const [rows, decoder] = [[] as Row[], new TextDecoder()];
  let since = "";
  for (let [start, line] = [0, 1]; start < bytes.length; line++) {
    let end = start;
    while (end < bytes.length && bytes[end] !== 10 && bytes[end] !== 13) end++;
    const text = decoder.decode(bytes.subarray(start, end));
    if (text.trim()) {
      const entry = timelineEntry(text);
      since ||= entry.timestamp;
      rows.push([file, line, start, end, ENTRY_KINDS.indexOf(entry.kind)]);
    }
    start = end + (bytes[end] === 13 && bytes[end + 1] === 10 ? 2 : 1);
  }
  return { rows, since };
}

const JOBS = {
  async log(
    { logs, options }: { logs: Uint8Array[]; options: VerifyLogOptions | undefined },
    progress: Progress,
  ): Promise<LogResult> {
    const total = logs.reduce((sum, { length }) => sum + length, 0);
    const verdict = options && (await verifyLog(logs, { ...options, onProgress: (bytes) => progress(bytes / total) }));
    const files = logs.map(rowsOf).sort((left, right) => (left.since < right.since ? -1 : 1));
    return { verdict, rows: files.flatMap(({ rows }) => rows) };
  },
  async vectors(files: [name: string, text: string][], progress: Progress): Promise<Tally[]> {
    const tallies: Tally[] = [];
    for (const [name, text] of files) {
      const results = await runVectors(text, name);
      progress(
        tallies.push({
          name,
          total: results.length,
          failed: results.filter(({ ok }) => !ok).map(({ id }) => String(id)),
        }) / files.length,
      );
    }
    return tallies;
  },
};

export type Jobs = typeof JOBS;

export function serveJobs(): void {
  self.onmessage = async ({ data: { job, input } }: MessageEvent<{ job: keyof Jobs; input: never }>) => {
    try {
      postMessage({ result: await JOBS[job](input, (share) => postMessage({ share })) });
    } catch (error) {
      postMessage({ error: asDefsealError(error).message });
    }
  };
}
