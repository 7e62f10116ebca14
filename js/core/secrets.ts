// Tells the core which secrets this process has handed to servers. The core spots and redacts them.
import { type CoreObject, Handle } from "./instance.js";

type Secrets = CoreObject<"Secrets">;

/** Kept here too, so that an instance that replaces a trapped one learns them all again. */
const lessons = new Map<string, (secrets: Secrets) => void>();
let current: Handle<Secrets> | undefined;

export function secrets(): Handle<Secrets> {
  if (!current || current.isLost) {
    current = new Handle((wasm) => new wasm.Secrets());
    for (const lesson of lessons.values()) current.use(lesson);
  }
  return current;
}

function teach(key: unknown[], lesson: (secrets: Secrets) => void): void {
  const known = JSON.stringify(key);
  if (lessons.has(known)) return;
  secrets().use(lesson);
  lessons.set(known, lesson);
}

/** `name` is that of the variable, header or flag that holds it. */
export function rememberSecret(value: string, name = ""): void {
  teach([name, value], (secrets) => secrets.remember(name, value));
}

/** Remembers the variables and arguments whose names suggest a secret. */
export function rememberLikelySecrets(environment: Record<string, string | undefined>, args: string[]): void {
  const variables = Object.entries(environment);
  teach([variables, args], (secrets) => {
    for (const [name, value = ""] of variables) secrets.rememberIfLikely(name, value);
    secrets.rememberArguments(args);
  });
}

/** Throws if a server has put one of its credentials into text that would be stored or shown. */
export function refuseCredentialIn(text: string): void {
  secrets().use((inner) => inner.refuseCredentialIn(text));
}

export function redact(text: string): string {
  return lessons.size === 0 ? text : secrets().use((inner) => inner.redact(text));
}
