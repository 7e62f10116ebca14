// A file is in one slot, which says what it is used as. A guess only chooses the slot, and a person can change it.

export const SLOTS = {
  catalog: "Catalogs",
  lock: "Locks",
  log: "Log files",
  logKey: "Log keys",
  head: "Heads",
  hmacSecret: "HMAC secrets",
  export: "Collector's files",
  token: "Tokens",
  context: "Contexts",
  proof: "Holder proofs",
  traceVector: "TRACE vectors",
  manifest: "Manifests",
  manifestKey: "Manifest keys",
  vectors: "Vector files",
};
export type Slot = keyof typeof SLOTS;

export interface Given {
  name: string;
  bytes: Uint8Array;
  /** How a command would name it. Unset for pasted text, and for the example. */
  path?: string | undefined;
  /** The folder that it came in, if that holds one machine's log. */
  folder?: string | undefined;
  /** Set if it was not left to a guess. */
  slot?: Slot | undefined;
  /** Why it could not be read. */
  refusal?: string | undefined;
  isExample?: boolean;
}

export interface Loaded extends Omit<Given, "slot"> {
  id: number;
  /** Its name, made different from every other file's. */
  label: string;
  /** Unset while it is refused or ambiguous. Then no verdict is complete. */
  slot: Slot | undefined;
  isGuessed: boolean;
  /** The slots that it might belong in, if it is ambiguous. */
  candidates: Slot[];
  /** For a file of a log: which log. */
  log: string;
  /** The same bytes, in the form that reaches a worker without being copied. */
  blob: Blob;
}

export const FIRST_LOG = "Log 1";

export const inSlot = (files: Loaded[], ...slots: Slot[]): Loaded[] =>
  files.filter(({ slot }) => slot && slots.includes(slot));

/** Why no verdict can be complete, as far as the files themselves are concerned. */
export const doubtsAbout = (files: Loaded[]): string[] =>
  files
    .filter(({ slot }) => !slot)
    .map(({ label, refusal }) => `${label} ${refusal ? "was refused" : "is in no slot yet"}`);
