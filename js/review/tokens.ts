// How the terminal and the inspector both read the files of a TRACE token, and what they say of its verdict.
import { canonicalize } from "../api/digest.js";
import type { TokenMismatch, TokenVerdict } from "../core/generated.js";
import { core } from "../core/instance.js";

const textOf = (file: Uint8Array): string => new TextDecoder().decode(core((wasm) => wasm.decodeFile(file)));

/** CBOR, base64 in either alphabet and over any number of lines, or a TRACE vector. All else is judged as CBOR. */
export function tokenIn(file: Uint8Array): Uint8Array | string {
  try {
    const text = textOf(file);
    if (text.trimStart().startsWith("{")) return JSON.parse(text).envelope_b64;
    const standard = text.replaceAll("-", "+").replaceAll("_", "/").replace(/[\s=]/g, "");
    return Uint8Array.from(atob(standard), (byte) => byte.charCodeAt(0));
  } catch {
    return file;
  }
}

/** A JSON file, or the named member of it if it is a TRACE vector. */
export function memberIn(file: Uint8Array, member: "context" | "proof"): string {
  const text = canonicalize(textOf(file));
  const value = JSON.parse(text)?.[member];
  return value === undefined ? text : JSON.stringify(value);
}

export const faultOf = ({ token, proof }: TokenVerdict): string | undefined =>
  [token, proof].find((outcome) => outcome && outcome !== "valid") ?? undefined;

export const cautionsOf = ({ ok, proof }: TokenVerdict): string[] =>
  ok && proof === null ? ["No holder proof was given, so whoever copied the token could present it."] : [];

export const CAUSES: Record<Exclude<TokenMismatch["cause"], "unknown">, string> = {
  drift: "The catalog drifted:",
  wrong_subject: "Wrong subject: this is another server's catalog, with no tool in common with yours.",
  not_observed: "The presented catalog is not the one that the issuer observed either, so it explains nothing.",
};
