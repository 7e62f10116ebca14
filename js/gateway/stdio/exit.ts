// When and how a gateway on stdio exits, so that its host sees what it would have seen of the server itself.
import { constants } from "node:os";
import type { DefsealError } from "../../core/errors.js";
import type { ServerProcess } from "../../transport/child.js";

/** Why relaying stopped: the server failed, we were sent a signal, or else the host left. */
export type Ending = DefsealError | NodeJS.Signals | undefined;

/** The least time that our last output waits for the host. */
const LAST_OUTPUT_MS = 500;

/** Node stays until its output has been read, which a host may never do. */
export function exitWithin(milliseconds = 0): void {
  setTimeout(() => process.exit(), Math.max(milliseconds, LAST_OUTPUT_MS)).unref();
}

/** If a signal ended the server, this process will end by the same one. */
export function exitStatusAfter(ending: Ending, server: ServerProcess | undefined): number {
  const { exitCode = null, signalCode = null, pid } = server?.child ?? {};
  if (typeof ending === "object" && pid === undefined) throw ending;
  // A server that we had to end, after its host left, did nothing wrong.
  if (ending === undefined && server?.wasSignalled) return 0;
  const signal = server ? signalCode : typeof ending === "string" ? ending : null;
  if (!signal) return exitCode ?? 0;
  process.once("exit", () => process.removeAllListeners(signal).kill(process.pid, signal));
  return 128 + constants.signals[signal];
}
