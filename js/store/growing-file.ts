// A file that several processes add to, and its rotated files. It moves bytes for the core's log.
import * as fs from "node:fs";
import { basename, dirname } from "node:path";
import type { GrowingFile } from "../core/generated.js";
import { FileMutex } from "./mutex.js";
import { readEnd, readPart, readRange } from "./read.js";
import { rotatedFiles, rotatedPath } from "./rotated.js";
import { makeFolderFor, realTarget, renamePatiently, writing } from "./write.js";

export class FileOnDisk implements GrowingFile {
  readonly path: string;
  fileId = -1n;
  readonly #mutex: FileMutex;
  #descriptor: number | undefined;
  #hasFolder = false;

  constructor(path: string) {
    this.path = writing(path, () => realTarget(path));
    this.#mutex = new FileMutex(path);
  }

  get #open(): number {
    if (this.#descriptor === undefined) {
      this.#descriptor = fs.openSync(this.path, fs.constants.O_RDWR | fs.constants.O_CREAT, 0o600);
      this.fileId = fs.fstatSync(this.#descriptor, { bigint: true }).ino;
    }
    return this.#descriptor;
  }

  takeTurn(work: () => void): void {
    if (!this.#hasFolder) makeFolderFor(this.path);
    this.#hasFolder = true;
    this.#mutex.hold(work);
  }

  checkFree(): void {
    this.#mutex.checkFree();
  }

  /** Another process may have rotated the file that we have open, or someone may have removed it. */
  open(): number {
    return writing(this.path, () => {
      const current = fs.statSync(this.path, { bigint: true, throwIfNoEntry: false });
      if (current?.ino === this.fileId) return Number(current.size);
      this.#closeFile();
      return fs.fstatSync(this.#open).size;
    });
  }

  read(from: number, to: number): Buffer {
    return writing(this.path, () => readRange(this.#open, from, to));
  }

  write(bytes: Uint8Array, offset: number, oldSize: number): void {
    writing(this.path, () => {
      try {
        for (let done = 0; done < bytes.length; )
          done += fs.writeSync(this.#open, bytes, done, bytes.length - done, offset + done);
        if (offset + bytes.length < oldSize) fs.ftruncateSync(this.#open, offset + bytes.length);
      } catch (error) {
        try {
          fs.ftruncateSync(this.#open, oldSize);
        } catch {
          // Part of a line stays. The next writer finds it, and records that.
        }
        throw error;
      }
    });
  }

  sync(): void {
    writing(this.path, () => {
      fs.fdatasyncSync(this.#open);
      if (process.platform === "win32") return;
      // A new file's name survives a power cut only once its folder has been synced too.
      const folder = fs.openSync(dirname(this.path), "r");
      try {
        fs.fsyncSync(folder);
      } finally {
        fs.closeSync(folder);
      }
    });
  }

  writeBeside(suffix: string, bytes: Uint8Array): string {
    writing(this.path, () => fs.writeFileSync(this.path + suffix, bytes, { mode: 0o600, flush: true }));
    return basename(this.path + suffix);
  }

  rotate(): void {
    writing(this.path, () => {
      const newest = rotatedFiles(this.path).at(-1) ?? "";
      const pathAt = (time: number): string =>
        rotatedPath(this.path, new Date(time).toISOString().replace(/[:.]/g, "-"));
      // The new name must sort after the newest one, even if the clock has been set back.
      let time = Date.now();
      for (let step = 1; pathAt(time) <= newest; step *= 2) time += step;
      fs.fdatasyncSync(this.#open);
      this.#closeFile();
      renamePatiently(this.path, pathAt(time));
    });
  }

  readRotated(fileId: bigint, from: number, to: number): Buffer | undefined {
    const isIt = (path: string): boolean => fs.statSync(path, { bigint: true }).ino === fileId;
    const found = writing(this.path, () => rotatedFiles(this.path).findLast(isIt));
    return found === undefined ? undefined : readPart(found, () => [from, to]);
  }

  endOfRotated(length: number): Buffer | undefined {
    const newest = writing(this.path, () => rotatedFiles(this.path).at(-1));
    return newest === undefined ? undefined : readEnd(newest, length);
  }

  close(): void {
    this.#closeFile();
    this.#mutex.close();
  }

  #closeFile(): void {
    if (this.#descriptor !== undefined) fs.closeSync(this.#descriptor);
    this.#descriptor = undefined;
    this.fileId = -1n;
  }
}
