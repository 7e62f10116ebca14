// The end of our input lies behind all that the host wrote. So if the server is stuck, we read on to see it.
import type { Upstream } from "../../transport/upstream.js";

/** A server that has taken no input for this long may never take any. */
const STUCK_MS = 1000;
const MAX_READ_AHEAD = 128 * 2 ** 20;

const PARENT = process.ppid;

/** Returns a function that says what to wait for, if anything, before the host's next line is read. */
export function readingAhead(upstream: Upstream, onHostGone: () => void): () => Promise<unknown> | undefined {
  /** The backlog that the server has not worked off in time. */
  let stuckOn: Promise<unknown> | undefined;
  return () => {
    const backlog = upstream.backlog?.();
    const isFull = upstream.unsent > MAX_READ_AHEAD;
    if (!backlog || (backlog === stuckOn && !isFull)) return undefined;
    return new Promise((resolve) => {
      const timer = setTimeout(() => {
        stuckOn = backlog;
        // With no room to read on, only the loss of our parent shows that the host is gone.
        if (isFull && process.ppid !== PARENT) onHostGone();
        if (isFull) timer.refresh();
        else resolve(undefined);
      }, STUCK_MS).unref();
      void backlog.then(() => resolve(clearTimeout(timer)));
    });
  };
}
