// When a request that is safe to repeat is sent again.
import type { IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { errnoOf } from "../store/read.js";

const MAX_RETRIES = 3;
const FIRST_PAUSE_MS = 200;
/** For all pauses together. A host gives up after 60 s, and should hear of the refusal before that. */
const PATIENCE_MS = 30_000;

/** The retries of one request. Each method waits, and then says whether to send the request again. */
export class Retries {
  readonly #signal: AbortSignal;
  #count = 0;
  #pausedMs = 0;

  constructor(signal: AbortSignal) {
    this.#signal = signal;
  }

  async afterError(error: unknown): Promise<boolean> {
    if (!["ECONNRESET", "EPIPE"].includes(errnoOf(error) ?? "")) return false;
    // The first reset is usually an idle connection that the server had just closed.
    return this.#pause(this.#count === 0 ? 0 : this.#backoffMs());
  }

  async afterRefusal({ statusCode, headers }: IncomingMessage): Promise<boolean> {
    if (statusCode !== 429 && statusCode !== 503) return false;
    return this.#pause(askedMs(headers["retry-after"]) ?? this.#backoffMs());
  }

  /** The random part keeps sessions that were refused together from coming back together. */
  #backoffMs(): number {
    return FIRST_PAUSE_MS * 2 ** this.#count * (1 + Math.random() / 2);
  }

  async #pause(milliseconds: number): Promise<boolean> {
    this.#pausedMs += milliseconds;
    if (++this.#count > MAX_RETRIES || this.#pausedMs > PATIENCE_MS) return false;
    await sleep(milliseconds, undefined, { signal: this.#signal });
    return true;
  }
}

/** `Retry-After` is a number of seconds, or a date. */
export function askedMs(retryAfter = ""): number | undefined {
  const milliseconds = /^\d+(\.\d+)?$/.test(retryAfter)
    ? Number(retryAfter) * 1000
    : Date.parse(retryAfter) - Date.now();
  return Number.isNaN(milliseconds) ? undefined : Math.max(milliseconds, 0);
}
