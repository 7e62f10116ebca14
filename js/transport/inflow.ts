// How fast one connection's HTTP responses are read, and how much of them may be held.
import type { Readable } from "node:stream";
import { whenFree } from "./lines.js";
import { Unfinished } from "./unfinished.js";
import type { UpstreamEvents } from "./upstream.js";

type Receiver = Pick<UpstreamEvents, "backlog" | "pace">;

export class Inflow {
  readonly #receiver: Receiver;
  readonly #unfinished: Unfinished;

  /** All connections to one server share `unfinished`. */
  constructor(receiver: Receiver = {}, unfinished = new Unfinished()) {
    this.#receiver = receiver;
    this.#unfinished = unfinished;
  }

  /** Set while the receiver cannot take more. */
  readonly backlog = (): Promise<unknown> | undefined => this.#receiver.backlog?.();

  /** Runs `work`, such as parsing part of a message, once the server may go on. Its time is charged to the server. */
  inTurn(work: () => void): Promise<void> {
    const { pace } = this.#receiver;
    return whenFree(this.backlog, pace ? () => pace.charge(work) : work);
  }

  /** Runs a reader of `content`, which tells `hold` how many bytes it keeps whenever that changes. */
  async holding(content: Readable, read: (hold: (bytes: number) => void) => Promise<void>): Promise<void> {
    try {
      await read((bytes) => this.#unfinished.hold(content, bytes));
    } finally {
      this.#unfinished.release(content);
    }
  }
}
