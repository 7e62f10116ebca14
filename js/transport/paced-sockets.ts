// Node takes HTTP apart before any code of ours sees it, and a server can make that slow: 64 KiB of one-byte chunks
// take over 100 ms. So that time is measured at the socket, and the server's sockets are paused while it must wait.
import type { ClientRequest } from "node:http";
import type { Socket } from "node:net";

/** The system has read the bytes before any listener is called, so that time is estimated from their number. */
const BYTES_PER_MS = 100_000;

/** The sockets of one server that have a request open. */
export class PacedSockets {
  /** The one that was read longest ago comes first, so that it is the first to go on after a pause. */
  readonly #open = new Set<Socket>();
  /** Set during a pause. These are the sockets to resume when it ends. */
  #paused: Set<Socket> | undefined;

  /** `spend` gets the milliseconds of each read, and returns a promise if the server must now wait. */
  watch(request: ClientRequest, spend: (milliseconds: number) => Promise<void> | undefined): void {
    request.once("socket", (socket) => {
      let start = 0;
      const beforeParsing = (): void => {
        start = performance.now();
      };
      const afterParsing = ({ length }: Buffer): void => {
        if (this.#open.delete(socket)) this.#open.add(socket);
        const rest = spend(performance.now() - start + length / BYTES_PER_MS);
        if (rest && !this.#paused) void this.#pauseUntil(rest);
      };
      // Node resumes a socket whenever its response is read.
      const keepPaused = (): void => void this.#paused?.add(socket.pause());
      this.#open.add(socket.prependListener("data", beforeParsing).on("data", afterParsing).on("resume", keepPaused));
      keepPaused();
      request.once("close", () => {
        this.#open.delete(socket.off("data", beforeParsing).off("data", afterParsing).off("resume", keepPaused));
      });
    });
  }

  async #pauseUntil(rest: Promise<void>): Promise<void> {
    const paused = new Set([...this.#open].filter((socket) => !socket.isPaused()));
    this.#paused = paused;
    for (const socket of paused) socket.pause();
    await rest;
    this.#paused = undefined;
    for (const socket of paused) socket.resume();
  }
}
