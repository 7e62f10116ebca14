import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { DefsealError, within } from "../core/errors.js";
import { core, Handle } from "../core/instance.js";
import type { KeyInput } from "../core/types.js";
import { exclusively } from "./mutex.js";
import { labelOf, readBytes } from "./read.js";
import { makeFolderFor, writeAtomically } from "./write.js";

/** Writes a new private key to `path` and its public half beside it. Returns the key's id, or nothing if one is there. */
export function createKeyIfAbsent(path: string): string | undefined {
  makeFolderFor(path);
  return exclusively(path, () => {
    if (existsSync(path)) return undefined;
    if (existsSync(`${path}.pub`)) {
      const remedy = "It may be needed to verify old signatures: move it away, or choose another name.";
      throw new DefsealError("file_exists", `${labelOf(path)}.pub exists without its private key. ${remedy}`);
    }
    const random = randomBytes(32);
    const { privatePem, publicPem, id } = core((wasm) => wasm.generateKey(random));
    writeAtomically(path, privatePem, 0o600);
    writeAtomically(`${path}.pub`, publicPem);
    return id;
  });
}

/** Reads a public key or an HMAC secret, and refuses a bad one under its file's name. */
export function readVerifyingKey(path: string, isHmac = false): Buffer {
  const key = readBytes(path);
  within(labelOf(path), () => new Handle((wasm) => new wasm.Keyring()).useAndFree((inner) => inner.add(key, isHmac)));
  return key;
}

/** A key is a file's path, or the key itself as PEM, JWK or hex. */
export const isInlineKey = (key: KeyInput): boolean =>
  typeof key !== "string" || (/^\s*(\{|-----BEGIN |[\da-f]{64}\s*$)/i.test(key) && !existsSync(key));
