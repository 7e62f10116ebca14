// The whole answers that wait for the clients of one channel to read them.
import type { ServerResponse } from "node:http";

/** An answer is dropped once its client has read none of it for this long. */
const PATIENCE_MS = 60_000;

export class Unread {
  readonly #sizes = new Map<ServerResponse, number>();
  #progress: Promise<void> | undefined;
  #onProgress = (): void => {};
  bytes = 0;

  /** Call this when a response has been ended. */
  add(response: ServerResponse): void {
    const size = response.writableLength;
    if (size === 0 || response.destroyed) return;
    response.setTimeout(PATIENCE_MS, () => response.destroy()).once("close", () => this.#remove(response));
    this.#sizes.set(response, size);
    this.bytes += size;
  }

  /** Resolves when any of them has been read or dropped. */
  get progress(): Promise<void> {
    this.#progress ??= new Promise((resolve) => {
      this.#onProgress = resolve;
    });
    return this.#progress;
  }

  /** Drops the oldest, until at most `bytes` are left. */
  dropDownTo(bytes: number): void {
    for (const response of this.#sizes.keys()) {
      if (this.bytes <= bytes) return;
      this.#remove(response.destroy());
    }
  }

  #remove(response: ServerResponse): void {
    this.bytes -= this.#sizes.get(response) ?? 0;
    this.#sizes.delete(response);
    this.#progress = undefined;
    this.#onProgress();
  }
}
