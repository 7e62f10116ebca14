// Reads a log from a saved position on, across rotations. It only reads, so no writer ever waits for it.
import { hash } from "node:crypto";
import { closeSync, fstatSync, openSync } from "node:fs";
import { MAX_BYTES } from "../../core/input.js";
import { errnoOf, reading, readRange } from "../../store/read.js";
import { rotatedFiles } from "../../store/rotated.js";

/** A place in a log. It goes by content, since a file's name and inode do not survive a rotation or a copy. */
export interface Position {
  /** The hash of the file's start. */
  file: string;
  offset: number;
  /** The hash of the bytes before `offset`. */
  before: string;
}

export interface Batch {
  lines: Buffer;
  /** Where they end. */
  next: Position;
  /** The position was not found, so these lines are from the start of the log. */
  isRestart: boolean;
}

/** About 600 calls. Wrapped in OTLP, that is well below what a collector takes at once. */
const BATCH_BYTES = 512 << 10;
/** Enough to identify a place: a file's first bytes hold a random id, and a line's last bytes hold its signature. */
const TELLING_BYTES = 64;
const LF = 0x0a;

const hashBefore = (file: number, offset: number): string =>
  hash("sha256", readRange(file, Math.max(0, offset - TELLING_BYTES), offset));

/** Whole lines. The last line of a live file may still be being written. */
function linesAt(file: number, offset: number, isLive: boolean): Buffer {
  const { size } = fstatSync(file);
  for (let length = BATCH_BYTES; ; length *= 4) {
    const bytes = readRange(file, offset, Math.max(offset, Math.min(size, offset + length)));
    const [end, isAll] = [bytes.lastIndexOf(LF) + 1, offset + length >= size];
    if (end > 0 || (isAll && isLive)) return bytes.subarray(0, end);
    if (isAll || length > MAX_BYTES) return bytes;
  }
}

class OpenFiles {
  readonly #descriptors = new Map<string, number | undefined>();

  /** Unset if it is gone. */
  open(path: string): number | undefined {
    try {
      if (!this.#descriptors.has(path)) this.#descriptors.set(path, openSync(path, "r"));
    } catch (error) {
      if (errnoOf(error) !== "ENOENT") throw error;
    }
    return this.#descriptors.get(path);
  }

  close(): void {
    for (const descriptor of this.#descriptors.values()) if (descriptor !== undefined) closeSync(descriptor);
  }
}

function batchIn(files: OpenFiles, live: string, from: Position | undefined): Batch | undefined {
  // Opened before the folder is listed, so that a rotation in between hides no file from us.
  const liveFile = files.open(live);
  const rotated = rotatedFiles(live);
  const idOf = (file: number): string => hashBefore(file, TELLING_BYTES);
  const isRotatedNow =
    liveFile === undefined ||
    rotated.slice(-2).some((path) => {
      const file = files.open(path);
      return file !== undefined && idOf(file) === idOf(liveFile);
    });
  const paths = isRotatedNow ? rotated : [...rotated, live];
  const holdsPosition = (path: string): boolean => {
    const file = files.open(path);
    return file !== undefined && idOf(file) === from?.file && hashBefore(file, from.offset) === from.before;
  };
  const found = from ? paths.findLastIndex(holdsPosition) : -1;
  for (const [index, path] of [...paths.entries()].slice(Math.max(found, 0))) {
    const [file, offset] = [files.open(path), index === found ? (from?.offset ?? 0) : 0];
    const lines = file === undefined ? undefined : linesAt(file, offset, path === live);
    if (file === undefined || !lines?.length) continue;
    const end = offset + lines.length;
    return {
      lines,
      next: { file: idOf(file), offset: end, before: hashBefore(file, end) },
      isRestart: from !== undefined && found < 0,
    };
  }
  return undefined;
}

/** The next lines after `from`, if there are any. */
export function nextBatch(live: string, from: Position | undefined): Batch | undefined {
  const files = new OpenFiles();
  try {
    return reading(live, () => batchIn(files, live, from));
  } finally {
    files.close();
  }
}
