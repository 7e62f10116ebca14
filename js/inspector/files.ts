// Recognises what kind of file was given. A file that is none of them is refused with the reason.
import { createParser } from "eventsource-parser";
import { DefsealError } from "../core/errors.js";
import { core, Handle } from "../core/instance.js";

export type FileKind =
  "catalog" | "pending" | "lock" | "log" | "head" | "key" | "token" | "context" | "manifest" | "vectors";

export interface Given {
  name: string;
  bytes: Uint8Array;
  /** For what a gateway withheld: whose it is, and how its review starts. */
  pending?: { server: string; lock: string; command: string } | undefined;
}

export interface Loaded extends Given {
  id: number;
  kind: FileKind;
}

const [decoder, encoder] = [new TextDecoder(), new TextEncoder()];
export const textOf = ({ bytes }: Given): string => decoder.decode(bytes);
export const ofKind = (files: Loaded[], ...kinds: FileKind[]): Loaded[] =>
  files.filter(({ kind }) => kinds.includes(kind));

export function jsonOf(text: string): Record<string, unknown> {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}

function responseIn(stream: string): string {
  const messages: string[] = [];
  createParser({ onEvent: ({ data }) => messages.push(data) }).feed(`${stream}\n\n`);
  const responses = messages.filter((message) => "result" in jsonOf(message));
  if (responses.length !== 1)
    throw new DefsealError("invalid_catalog", "The event stream does not hold exactly one response.");
  return responses.join();
}

function kindOfJson(text: string, bytes: Uint8Array): FileKind {
  const json = jsonOf(text);
  if (typeof json === "object" && !Array.isArray(json)) {
    if ("lockVersion" in json) {
      new Handle((wasm) => new wasm.Lock(bytes)).free();
      return "lock";
    }
    if ("attestation" in json && "timestamp" in json) return "head";
    if ("kty" in json) return "key";
    if ("envelope_b64" in json) return "token";
    if ("trusted_issuers" in json) return "context";
    if ("cases" in json || "positive" in json) return "vectors";
  }
  core((wasm) => wasm.isIncomplete(bytes, "file"));
  return "catalog";
}

function classify({ bytes, pending }: Given): [FileKind, Uint8Array] {
  if (pending) return ["pending", bytes];
  if (bytes[0] === 0xd2 && bytes[1] === 0x84) return ["token", bytes];
  // A log may be far larger than anything else, and is judged by its start alone.
  const start = decoder.decode(bytes.subarray(0, 1 << 20));
  if (/^\{"id":.*"attestation":.*[\r\n]\s*\S/s.test(start) && "timestamp" in jsonOf(start.split(/[\r\n]/, 1).join()))
    return ["log", bytes];
  if (bytes.length === 32 && /[^\s -~]/.test(start)) return ["key", bytes];

  const decoded = core((wasm) => wasm.decodeFile(bytes));
  const text = decoder.decode(decoded).trim();
  if (/^-----BEGIN |^[\da-f]{64,}$/i.test(text)) return ["key", decoded];
  if (/^eyJ[\w-]+\.[\w-]*\.[\w-]*$/.test(text)) return ["manifest", encoder.encode(text)];
  if (/^0oR[\w\s+/=]+$/.test(text))
    return ["token", encoder.encode(JSON.stringify({ envelope_b64: text.replace(/\s/g, "") }))];
  if (/^(data|event|id|retry)?:/.test(text)) return classify({ name: "", bytes: encoder.encode(responseIn(text)) });
  return [kindOfJson(text, decoded), decoded];
}

let lastId = 0;

export function recognise(given: Given): Loaded {
  const [kind, bytes] = classify(given);
  return { ...given, id: ++lastId, kind, bytes };
}
