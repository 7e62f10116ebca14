// Notices changes to files. One timer serves the whole process, so a file that many servers share is looked at once.
import { statSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";

/** Often enough that an approval takes effect before the person is back in their editor. */
const POLL_MS = 250;

const watched = new Map<string, { stamp: string; listeners: Set<() => void> }>();
let timer: NodeJS.Timeout | undefined;

/** Changes whenever the file does. */
export function stampOf(path: string): string {
  try {
    const found = statSync(path, { bigint: true, throwIfNoEntry: false });
    return found ? [found.ino, found.size, found.mtimeNs, found.ctimeNs].join() : "";
  } catch {
    return "unreadable";
  }
}

/** One at a time, so that calls go on while a hundred servers take a new lock. */
async function tell(listeners: Set<() => void>): Promise<void> {
  for (const listener of [...listeners]) {
    if (listeners.has(listener)) listener();
    await nextTurn();
  }
}

function poll(): void {
  for (const [path, file] of watched) {
    const earlier = file.stamp;
    file.stamp = stampOf(path);
    if (file.stamp !== earlier) void tell(file.listeners);
  }
}

/** Call this before reading the file, so that a change in between is not missed. Returns a function that ends it. */
export function watchFile(path: string, listener: () => void): () => void {
  const file = watched.get(path) ?? { stamp: stampOf(path), listeners: new Set() };
  watched.set(path, file);
  file.listeners.add(listener);
  timer ??= setInterval(poll, POLL_MS).unref();
  return () => {
    if (!file.listeners.delete(listener) || file.listeners.size > 0) return;
    watched.delete(path);
    if (watched.size > 0) return;
    clearInterval(timer);
    timer = undefined;
  };
}
