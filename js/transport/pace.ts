// `serve` has one thread. This makes a server that keeps it busy wait, so that the others have their turn.
import type { ClientRequest } from "node:http";
import { whenFree } from "./lines.js";
import { PacedSockets } from "./paced-sockets.js";

/** How long one server's messages may hold the thread before other work is looked for. */
const SLICE_MS = 10;
/** After one message that took longer, the server rests as long again. A call takes several turns of the event loop. */
const LONG_MS = 50;

export class Pace {
  readonly #sockets = new PacedSockets();
  #spent = 0;
  #resting: Promise<void> | undefined;

  /** Set while the server must wait. */
  get backlog(): Promise<void> | undefined {
    return this.#resting;
  }

  /** Does work that the server, or one of its clients, caused. */
  charge(work: () => void): void {
    const start = performance.now();
    work();
    this.#spend(performance.now() - start);
  }

  /** As `charge`, but only once the current work has ended and the server has done any waiting that it owes. */
  async chargeLater(work: () => void): Promise<void> {
    // The caller may be inside `charge`, which knows only at its end whether the server must wait.
    await Promise.resolve();
    await whenFree(
      () => this.backlog,
      () => this.charge(work),
    );
  }

  /** Charges the server for the time that Node takes to parse the response to this request. */
  watch(request: ClientRequest): void {
    this.#sockets.watch(request, (milliseconds) => {
      this.#spend(milliseconds);
      return this.#resting;
    });
  }

  #spend(milliseconds: number): void {
    this.#spent += milliseconds;
    if (this.#spent < SLICE_MS || this.#resting) return;
    this.#resting = new Promise((resolve) => {
      const wake = (): void => {
        [this.#spent, this.#resting] = [0, undefined];
        resolve();
      };
      if (this.#spent > LONG_MS) setTimeout(wake, this.#spent);
      else setImmediate(wake);
    });
  }
}
