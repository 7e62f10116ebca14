// `serve` has one thread. This makes a server that keeps it busy wait, so that the others have their turn.
import type { ClientRequest } from "node:http";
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

  /** As `charge`, after the work that is going on and the rest that it earns. */
  async chargeLater(work: () => void): Promise<void> {
    do await this.#resting;
    while (this.#resting);
    this.charge(work);
  }

  /** Counts Node's own work on the response to a request. */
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
