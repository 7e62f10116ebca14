// Our own vectors of signed pins.
import { toBytes } from "../core/input.js";
import { core, Handle } from "../core/instance.js";
import { type CaseResult, meets, orRefusal } from "./case.js";

export interface SignedPinCase {
  id: string;
  lock: object;
  server: string;
  signers: string;
  now: number;
  expected: object;
}

export function runSignedPinCase({ id, lock, server, signers, now, expected }: SignedPinCase): CaseResult {
  const policies = { sources: [{ name: id, json: JSON.stringify({ signers }) }], utcOffsetMinutes: 0 };
  const bytes = toBytes(lock);
  const result = new Handle((wasm) => new wasm.Lock(bytes)).useAndFree((opened) => {
    const outcome = orRefusal(() => core(() => opened.checkPolicy(policies, server, now * 1000)));
    return { code: outcome?.error ?? "valid", statement: opened.statement(server) };
  });
  const ok = meets(result, expected);
  return { id, ok, line: { id, ok, result: { code: result.code } } };
}
