// The core's ledger, which keeps a server's lock, log and pending changes, with the listeners that it needs here.
import type { DefsealError } from "../core/errors.js";
import type { Notice, PolicySources } from "../core/generated.js";
import { toBytes } from "../core/input.js";
import { type CoreObject, Handle } from "../core/instance.js";
import type { JsonInput } from "../core/types.js";
import { validate } from "../core/validator.js";

export type OnNotice = (notice: Notice) => void;

/** Policies that may change while a gateway runs. */
export interface ChangingPolicy {
  current: PolicySources;
  onChange(): void;
  close(): void;
}

export class Ledger {
  readonly handle: Handle<CoreObject<"Ledger">>;
  /** Each is called when the lock has been read again. */
  readonly watchers = new Set<() => void>();
  readonly #onNotice: OnNotice;
  #policy: ChangingPolicy | undefined;

  constructor(handle: Handle<CoreObject<"Ledger">>, onNotice: OnNotice) {
    this.handle = handle;
    this.#onNotice = onNotice;
  }

  /** Reports a failure of the connection to the server. */
  notice({ code, message }: DefsealError): void {
    this.update((ledger) => ledger.notice({ code, message }));
  }

  /** Obeys a policy now, and whenever it changes. Closing the ledger closes it too. */
  follow(policy: ChangingPolicy): void {
    this.#obey(policy);
    this.followChanges(policy);
  }

  protected followChanges(policy: ChangingPolicy): void {
    this.#policy = policy;
    policy.onChange = () => {
      this.#obey(policy);
      this.reload();
    };
  }

  #obey({ current }: ChangingPolicy): void {
    this.handle.use((ledger) => ledger.obey(current));
  }

  /** Reads the lock again, if it is a file, and has every connection take it. */
  protected reload(): void {
    this.update((ledger) => ledger.reload());
    for (const watcher of this.watchers) watcher();
  }

  private update(work: (ledger: CoreObject<"Ledger">) => void): void {
    this.handle.use(work);
    this.afterStep(this.handle.use((ledger) => ledger.takeNotices()));
  }

  /** Called each time that the core has worked on the ledger. */
  afterStep(notices: Notice[]): void {
    for (const notice of notices) this.#onNotice(notice);
  }

  close(): void {
    this.#policy?.close();
    this.handle.free();
  }
}

/** A lock that was given as a value, or none. Nothing is kept, and no files are needed. */
export function valueLedger(value: JsonInput | undefined, onNotice: OnNotice): Ledger {
  const bytes = value === undefined ? undefined : toBytes(value);
  return new Ledger(new Handle((wasm) => wasm.Ledger.inMemory(new wasm.Lock(bytes), { validate })), onNotice);
}
