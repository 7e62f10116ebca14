import { createParser } from "eventsource-parser";
import { DefsealError } from "../../core/errors.js";
import { type CoreObject, core, Handle } from "../../core/instance.js";

/** As the command line reads a saved file, in any Unicode encoding. */
export const textOf = (bytes: Uint8Array): string => new TextDecoder().decode(core((wasm) => wasm.decodeFile(bytes)));

/** The members of a JSON object. Anything else has none. */
export function membersIn(text: string): Record<string, unknown> {
  try {
    const value = JSON.parse(text);
    return typeof value === "object" && value !== null && !Array.isArray(value) ? value : {};
  } catch {
    return {};
  }
}

function responseIn(stream: string): string {
  const messages: string[] = [];
  createParser({ onEvent: ({ data }) => messages.push(data) }).feed(`${stream}\n\n`);
  const responses =
    messages.length > 1
      ? messages.filter((message) => /"tools"/.test(message) && "result" in membersIn(message))
      : messages;
  if (responses.length !== 1)
    throw new DefsealError("invalid_catalog", "The event stream does not hold exactly one response.");
  return responses.join();
}

/** A saved catalog as JSON. It throws if the file is none. */
export function catalogIn(bytes: Uint8Array): { json: Uint8Array; isOnePage: boolean } {
  const text = textOf(bytes);
  const json = new TextEncoder().encode(/^\s*(data|event|id|retry)?:/.test(text) ? responseIn(text) : text);
  return { json, isOnePage: core((wasm) => wasm.isIncomplete(json, "file")) };
}

export const inLock = <T>(bytes: Uint8Array, work: (lock: CoreObject<"Lock">) => T): T =>
  new Handle((wasm) => new wasm.Lock(bytes)).useAndFree(work);
