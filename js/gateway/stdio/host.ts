// Our own stdin and stdout as the connection to a host, with the server's exit status and signals passed through.
import { constants } from "node:os";
import type { DefsealError } from "../../core/errors.js";
import type { Noticed } from "../../core/generated.js";
import { backlogOf, type LineEvents, readLines, writeLine } from "../../transport/lines.js";
import type { Connect } from "../../transport/upstream.js";
import type { Ledger } from "../ledger.js";
import type { Machine } from "../machines.js";
import { Relay } from "../relay.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** How long requests may still finish after the host has closed our input. */
const LINGER_MS = 30_000;
/** How long our last output may wait for the host after a signal. */
const LAST_OUTPUT_MS = 500;
/** A server that has taken no input for this long may never take any. */
const STUCK_MS = 1000;
const MAX_READ_AHEAD = 128 * 2 ** 20;

const PARENT = process.ppid;

/** Node stays until its output has been read, which a host may never do. */
function exitWithin(milliseconds: number): void {
  setTimeout(() => process.exit(), milliseconds).unref();
}

/** Runs a guard or a signer until either side ends, and returns the exit status that the server would have given. */
export function relayStdio(
  machine: Machine,
  ledger: Ledger,
  connect: Connect,
  drift: (drift: Noticed) => void,
): Promise<number> {
  const host = Object.assign(new StdioHost(), { drift });
  return host.serve(new Relay(machine, ledger, connect, host));
}

class StdioHost {
  #relay: Relay | undefined;
  #hasInputEnded = false;
  #lingersUntil = Number.POSITIVE_INFINITY;
  #hasServerEnded = false;
  #isSignalled = false;
  /** The backlog that the server has not worked off in time. */
  #stuckOn: Promise<unknown> | undefined;
  #finish: (ending: DefsealError | NodeJS.Signals | undefined) => void = () => {};

  send({ bytes }: { bytes: Uint8Array }): void {
    writeLine(process.stdout, bytes);
  }

  backlog(): Promise<void> | undefined {
    return backlogOf(process.stdout);
  }

  closed(error: DefsealError): void {
    this.#finish(error);
  }

  /** The end of our input reaches the server after what was held, as it would have without us. */
  settled(): void {
    if (!this.#hasInputEnded || !this.#relay || this.#relay.guard.isHolding) return;
    this.#relay.upstream.process?.child.stdin?.end();
    if (!this.#relay.guard.isBusy) this.#finish(undefined);
  }

  #inputEnded(): void {
    this.#hasInputEnded = true;
    this.#lingersUntil = performance.now() + LINGER_MS;
    setTimeout(this.#finish, LINGER_MS, undefined).unref();
    this.settled();
  }

  /** The end of our input lies behind all that the host wrote. So if the server is stuck, we read on to see it. */
  #serversBacklog({ upstream }: Relay): Promise<unknown> | undefined {
    const backlog = upstream.backlog?.();
    const isFull = (upstream.process?.child.stdin?.writableLength ?? 0) > MAX_READ_AHEAD;
    if (!backlog || (backlog === this.#stuckOn && !isFull)) return undefined;
    return new Promise((resolve) => {
      const timer = setTimeout(() => {
        this.#stuckOn = backlog;
        // With no room to read on, only the loss of our parent shows that the host is gone.
        if (isFull && process.ppid !== PARENT) this.#finish(undefined);
        if (isFull) timer.refresh();
        else resolve(undefined);
      }, STUCK_MS).unref();
      void backlog.then(() => resolve(clearTimeout(timer)));
    });
  }

  async serve(relay: Relay): Promise<number> {
    this.#relay = relay;
    const { process: server } = relay.upstream;
    const ending = await new Promise<DefsealError | NodeJS.Signals | undefined>((resolve) => {
      this.#finish = resolve;
      for (const signal of SIGNALS) {
        process.on(signal, () => {
          server?.signal(signal);
          resolve(signal);
          this.#isSignalled = true;
          if (this.#hasServerEnded) exitWithin(LAST_OUTPUT_MS);
        });
      }
      process.stdout.on("error", () => resolve(undefined));
      const lines: LineEvents = {
        line: (bytes) => relay.fromHost(bytes),
        tooLarge: (start, end) => relay.guard.tooLarge("host", start, end),
      };
      readLines(process.stdin, lines, () => this.#serversBacklog(relay));
      process.stdin.on("end", () => this.#inputEnded());
    });
    process.stdin.destroy();
    await relay.close();
    this.#hasServerEnded = true;
    exitWithin(
      this.#isSignalled
        ? LAST_OUTPUT_MS
        : Math.max(LAST_OUTPUT_MS, Math.min(LINGER_MS, this.#lingersUntil - performance.now())),
    );

    const { exitCode = null, signalCode = null, pid } = server?.child ?? {};
    if (typeof ending === "object" && pid === undefined) throw ending;
    // A server that we had to end, after its host left, did nothing wrong.
    if (ending === undefined && server?.wasSignalled) return 0;
    const signal = server ? signalCode : typeof ending === "string" ? ending : null;
    if (!signal) return exitCode ?? 0;
    process.once("exit", () => process.removeAllListeners(signal).kill(process.pid, signal));
    return 128 + constants.signals[signal];
  }
}
