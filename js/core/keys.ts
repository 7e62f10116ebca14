import { within } from "./errors.js";
import { isBytes, toBytes } from "./input.js";
import { type CoreObject, Handle } from "./instance.js";
import type { KeyInput } from "./types.js";

export const keyBytes = (key: KeyInput): Uint8Array => (isBytes(key) ? key : toBytes(key));

export const oneOrMany = <T>(items: T | readonly T[] | undefined): readonly T[] =>
  Array.isArray(items) ? items : items === undefined ? [] : [items as T];

/** Makes an object of the core from a keyring of these keys. */
export function withKeyring<Inner extends { free(): void }>(
  publicKeys: readonly KeyInput[],
  secrets: readonly KeyInput[],
  create: (keyring: CoreObject<"Keyring">) => Inner,
): Handle<Inner> {
  const keyring = new Handle((wasm) => new wasm.Keyring());
  try {
    for (const [index, key] of [...publicKeys, ...secrets].entries()) {
      const bytes = keyBytes(key);
      within(`Key ${index + 1}`, () => keyring.use((inner) => inner.add(bytes, index >= publicKeys.length)));
    }
    return keyring.derive(create);
  } finally {
    keyring.free();
  }
}
