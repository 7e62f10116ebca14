// Loaded into a process with `--import`. Its clock runs ahead by the seconds in the file that SKIPPED_SECONDS names.
import { readFileSync } from "node:fs";

const [realNow, realSet, realClear] = [Date.now, setTimeout, clearTimeout];
Date.now = () => realNow() + 1000 * Number(readFileSync(process.env.SKIPPED_SECONDS, "utf8"));

/** The timers for a check's deadline follow that clock too. */
const deadlines = new Map();
globalThis.setTimeout = (work, milliseconds, ...args) => {
  const timer = realSet(work, milliseconds, ...args);
  if (milliseconds > 30_000 && milliseconds < 61_000) deadlines.set(timer, { work, due: Date.now() + milliseconds });
  return timer;
};
globalThis.clearTimeout = (timer) => {
  deadlines.delete(timer);
  realClear(timer);
};
setInterval(() => {
  for (const [timer, { work, due }] of deadlines) {
    if (Date.now() < due) continue;
    clearTimeout(timer);
    work();
  }
}, 20).unref();
