// Sorts the paths that `log verify` and `log show` are given into logs.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { isExport, oldestFirst, START_BYTES } from "../logs/order.js";
import { isFile, readChunks, reading, readStart, sizeOf } from "../store/read.js";

export interface LogFile {
  name: string;
  /** As it was when it was found. A log may grow while it is read. It is 0 for a pipe. */
  size: number;
  start: Uint8Array;
  chunks(): AsyncIterable<Buffer>;
}

export interface Log {
  path: string;
  files: LogFile[];
}

export interface FoundLogs {
  /** Each folder is one log, and so are all the other files together. */
  logs: Log[];
  /** What a collector wrote. */
  exports: LogFile[];
  /** False if it is only the files of one log. */
  isFleet: boolean;
}

/** A pipe can be read only once, so what was looked at is handed on with the rest. */
async function piped(name: string): Promise<LogFile> {
  const rest = readChunks(name);
  const start = (await rest.next()).value ?? Buffer.alloc(0);
  async function* chunks(): AsyncGenerator<Buffer> {
    yield start;
    yield* rest;
  }
  return { name, size: 0, start, chunks };
}

async function fileAt(name: string): Promise<LogFile> {
  if (name === "-" || !isFile(name)) return piped(name);
  const size = sizeOf(name);
  return { name, size, start: readStart(name, START_BYTES), chunks: () => readChunks(name, size) };
}

export async function findLogs(paths: string[]): Promise<FoundLogs> {
  const [logs, exports, loose]: [Log[], LogFile[], LogFile[]] = [[], [], []];
  for (const path of paths) {
    if (path === "-" || !reading(path, () => statSync(path).isDirectory())) {
      const file = await fileAt(path);
      (isExport(file.start) ? exports : loose).push(file);
      continue;
    }
    const names = reading(path, () => readdirSync(path))
      .sort()
      .map((name) => join(path, name));
    const found = await Promise.all(names.filter((name) => /\.jsonl?$/.test(name) && isFile(name)).map(fileAt));
    const written = found.filter(({ start }) => isExport(start));
    const files = found.filter((file) => file.name.endsWith(".jsonl") && !written.includes(file));
    exports.push(...written);
    if (files.length > 0 || written.length === 0) logs.push({ path, files: oldestFirst(files) });
  }
  const isFleet = logs.length + exports.length > 0;
  if (loose[0]) logs.push({ path: loose[0].name, files: oldestFirst(loose) });
  return { logs, exports, isFleet };
}

export const bytesIn = ({ logs, exports }: FoundLogs): number =>
  [...logs.flatMap(({ files }) => files), ...exports].reduce((sum, { size }) => sum + size, 0);
