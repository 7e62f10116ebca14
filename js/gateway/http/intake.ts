// Reads what clients post to one server, and bounds how much of it waits for an answer.
import type { IncomingMessage, ServerResponse } from "node:http";
import { type CoreObject, core, Handle } from "../../core/instance.js";
import { readParts } from "../../transport/body.js";
import { refuse } from "./refuse.js";

export class Intake {
  #load: Handle<CoreObject<"Load">> | undefined;

  /** Answers the request itself, and returns nothing, if there is no room for it. */
  async read(request: IncomingMessage, response: ServerResponse): Promise<Buffer | undefined> {
    if (!this.#load || this.#load.isLost) this.#load = new Handle((wasm) => new wasm.Load());
    const load = this.#load;
    let [reserved, hasRoom] = [0, true];
    const release = (): void => {
      if (!load.isLost) load.use((inner) => inner.release(reserved));
      reserved = 0;
    };
    const reserve = (bytes: number): boolean => {
      if (bytes <= reserved || !hasRoom || response.destroyed) return hasRoom;
      release();
      hasRoom = load.use((inner) => inner.reserve(bytes));
      if (hasRoom) reserved = bytes;
      return hasRoom;
    };
    response.on("close", release);

    const body = await readParts(request, request, reserve);
    if (hasRoom) return body.whole();
    const ends = body.keepEnds();
    const answer = core((wasm) => wasm.overloaded(...ends));
    if (answer) response.writeHead(200, { "Content-Type": "application/json" }).end(answer);
    else refuse(response, 503, "Too much is waiting for this server [overloaded].", { "Retry-After": "10" });
    return undefined;
  }
}
