import type { Readable } from "node:stream";
import { setFlagsFromString } from "node:v8";
import { summarised } from "../core/errors.js";

const MAX_UNFINISHED = 256 * 2 ** 20;
/** The limit for a single message. To hold more than this, a server must have several large ones unfinished. */
const UNUSUALLY_MUCH = 64 * 2 ** 20;

let isCollectingSooner = false;

/**
 * V8 lets its heap grow to four times what is in use before it collects, which would multiply the budget. Collecting
 * sooner slows a busy gateway by a fifth, so it starts only when it is needed.
 */
function collectSooner(): void {
  if (!isCollectingSooner) setFlagsFromString("--heap-growing-percent=50");
  isCollectingSooner = true;
}

/**
 * The messages that one HTTP server has begun and not finished, over all its connections. Each has its own limit, but a
 * server may have thousands of responses open.
 */
export class Unfinished {
  readonly #sizes = new Map<Readable, number>();
  #total = 0;

  /** Notes how much of `content` is held now. Past the budget, the reading of the largest message fails. */
  hold(content: Readable, bytes: number): void {
    this.release(content);
    this.#sizes.set(content, bytes);
    this.#total += bytes;
    if (this.#total > UNUSUALLY_MUCH) collectSooner();
    if (this.#total <= MAX_UNFINISHED) return;
    const [largest] = [...this.#sizes].reduce((one, other) => (other[1] > one[1] ? other : one));
    this.release(largest);
    const problem = "The server's unfinished messages take more than 256 MiB";
    const error = summarised("too_large", problem, ". Make fewer large requests at once.");
    if (largest === content) throw error;
    largest.destroy(error);
  }

  release(content: Readable): void {
    this.#total -= this.#sizes.get(content) ?? 0;
    this.#sizes.delete(content);
  }
}
