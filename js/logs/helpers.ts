// Threads that check signatures for a verifier. They can only vouch for a piece; the verdict is the verifier's alone.
import { instantiate } from "#bindings";
import { threads as ofRuntime } from "#loader";
import { compiledCore } from "../core/instance.js";

interface Thread {
  postMessage(message: unknown): void;
  terminate(): unknown;
}

export interface Threads {
  cores(): number;
  /** `handler` is the text of a function, whose result answers each message. */
  start(handler: string, onMessage: (answer: Signer) => void, onError: () => void): Thread;
}

/** The key that signed every line of a piece, if one did and nothing else is wrong with it. */
export type Signer = Uint8Array | undefined;

/** With more, reading and linking the lines is what takes the time, and each costs 20 MB. */
const MAX_THREADS = 4;
const HANDLER = `((instantiate, wasm) => ({ module, keys, piece }) => (wasm ??= instantiate(module)).vouch(keys, piece))`;

class Helper {
  readonly waiting: ((signer: Signer) => void)[] = [];
  #thread: Thread | undefined;

  constructor(threads: Threads) {
    try {
      const onMessage = (signer: Signer): void => this.waiting.shift()?.(signer);
      this.#thread = threads.start(`${HANDLER}(${instantiate})`, onMessage, () => this.stop());
    } catch {
      // A sandbox may forbid threads. The verifier then does all the work.
    }
  }

  vouch(keys: Uint8Array, piece: Uint8Array): Promise<Signer> {
    this.#thread?.postMessage({ module: compiledCore(), keys, piece });
    return new Promise((resolve) => (this.#thread ? this.waiting.push(resolve) : resolve(undefined)));
  }

  stop(): void {
    void this.#thread?.terminate();
    this.#thread = undefined;
    for (const resolve of this.waiting.splice(0)) resolve(undefined);
  }
}

export class Helpers {
  /** How many there may be. None is started until it is needed. */
  readonly count: number;
  readonly #threads: Threads | undefined;
  readonly #started: Helper[] = [];

  constructor(threads = ofRuntime as Threads | undefined) {
    const cores = threads?.cores() ?? 1;
    this.#threads = threads;
    this.count = cores > 1 ? Math.min(cores, MAX_THREADS) : 0;
  }

  async vouch(keys: Uint8Array, piece: Uint8Array): Promise<Signer> {
    if (this.#threads && this.#started.length < this.count) this.#started.push(new Helper(this.#threads));
    const [leastBusy] = this.#started.toSorted((left, right) => left.waiting.length - right.waiting.length);
    return leastBusy?.vouch(keys, piece);
  }

  stop(): void {
    for (const helper of this.#started) helper.stop();
  }
}
