// Reads what clients post to one server, and bounds how much of it waits for an answer.
import type { IncomingMessage, ServerResponse } from "node:http";
import { MAX_BYTES } from "../../core/input.js";
import { type CoreObject, core, Handle } from "../../core/instance.js";
import { KEPT_END, messageTooLarge } from "../../transport/lines.js";
import { refuse } from "./refuse.js";

export class Intake {
  readonly #load: Handle<CoreObject<"Load">> = new Handle((wasm) => new wasm.Load());

  /** Answers the request itself, and returns nothing, if there is no room for it. */
  async read(request: IncomingMessage, response: ServerResponse): Promise<Buffer | undefined> {
    let [reserved, length, hasRoom] = [0, 0, true];
    const release = (): void => {
      this.#load.use((load) => load.release(reserved));
      reserved = 0;
    };
    const reserve = (bytes: number): void => {
      if (bytes > MAX_BYTES) throw messageTooLarge();
      if (bytes <= reserved || !hasRoom || response.destroyed) return;
      release();
      hasRoom = this.#load.use((load) => load.reserve(bytes));
      if (hasRoom) reserved = bytes;
    };
    response.on("close", release);
    reserve(Number(request.headers["content-length"] ?? 0));

    let parts: Buffer[] = [];
    // The connection stays open after a failure, so that the refusal can still be sent.
    for await (const chunk of request.iterator({ destroyOnReturn: false })) {
      length += chunk.length;
      reserve(length);
      parts.push(chunk);
      // Only the two ends of a refused body are kept, to find its id in.
      if (!hasRoom)
        parts = [Buffer.concat(parts, Math.min(length, KEPT_END)), Buffer.concat(parts.slice(-2)).subarray(-KEPT_END)];
    }
    if (hasRoom) return Buffer.concat(parts);
    const [start = Buffer.alloc(0), end = start] = parts;
    const answer = core((wasm) => wasm.overloaded(start, length > KEPT_END ? end : start));
    if (answer) response.writeHead(200, { "Content-Type": "application/json" }).end(answer);
    else refuse(response, 503, "Too much is waiting for this server [overloaded].", { "Retry-After": "10" });
    return undefined;
  }
}
