// Our own stdin and stdout as the connection to a host, with the server's exit status and signals passed through.
import type { DefsealError } from "../../core/errors.js";
import type { Noticed } from "../../core/generated.js";
import { backlogOf, type LineEvents, readLines, writeLine } from "../../transport/lines.js";
import type { Connect } from "../../transport/upstream.js";
import type { Ledger } from "../ledger.js";
import type { Machine } from "../machines.js";
import { Relay } from "../relay.js";
import { type Ending, exitStatusAfter, exitWithin } from "./exit.js";
import { readingAhead } from "./read-ahead.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** How long requests may still finish after the host has closed our input, or our output wait after the server ends. */
const LINGER_MS = 30_000;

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
  #finish: (ending: Ending) => void = () => {};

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

  async serve(relay: Relay): Promise<number> {
    this.#relay = relay;
    const { process: server } = relay.upstream;
    const ending = await new Promise<Ending>((resolve) => {
      this.#finish = resolve;
      for (const signal of SIGNALS) {
        process.on(signal, () => {
          server?.signal(signal);
          resolve(signal);
          this.#isSignalled = true;
          if (this.#hasServerEnded) exitWithin();
        });
      }
      process.stdout.on("error", () => resolve(undefined));
      const lines: LineEvents = {
        line: (bytes) => relay.fromHost(bytes),
        tooLarge: (start, end) => relay.guard.tooLarge("host", start, end),
      };
      readLines(
        process.stdin,
        lines,
        readingAhead(relay.upstream, () => resolve(undefined)),
      );
      process.stdin.on("end", () => this.#inputEnded());
    });
    process.stdin.destroy();
    await relay.close();
    this.#hasServerEnded = true;
    exitWithin(this.#isSignalled ? 0 : Math.min(LINGER_MS, this.#lingersUntil - performance.now()));
    return exitStatusAfter(ending, server);
  }
}
