// The core's view of the locks, and of what gateways keep in the user's folder.
import { homeFolders } from "../store/home.js";
import { store } from "../store/store.js";
import type { Actor, PinSummary, PolicySources } from "./generated.js";
import { type CoreObject, Handle } from "./instance.js";

export const LOCK_NAME = "defseal.lock";

export interface HomeOptions {
  /** One of the known homes, if not the usual choice. */
  at?: string | undefined;
  policies?: PolicySources | undefined;
  /** Who signs and logs what is done to a lock. */
  actor?: Actor | undefined;
}

let sharedLocks: Handle<CoreObject<"LockMemory">> | undefined;

/** From now on this process has many servers. They share each reading of a lock, and get tighter budgets. */
export function shareHome(): void {
  sharedLocks = new Handle((wasm) => new wasm.LockMemory());
}

export function withHome<T>(work: (home: CoreObject<"Home">) => T, { at, policies, actor }: HomeOptions = {}): T {
  const folders = homeFolders();
  if (sharedLocks?.isLost) shareHome();
  return new Handle((wasm) => new wasm.Home(store, folders, at)).useAndFree((home) => {
    sharedLocks?.use((locks) => home.share(locks));
    if (policies) home.obey(policies);
    if (actor) home.actAs(actor);
    return work(home);
  });
}

/** Reads a lock for the time that `work` takes. One that does not exist is empty. */
export function readingLock<T>(path: string, work: (lock: CoreObject<"Lock">) => T): T {
  return new Handle(() => withHome((home) => home.readLock(path))).useAndFree(work);
}

export const usersLock = (): string => withHome((home) => home.usersLock());

export const pinOf = (path: string, name: string): PinSummary | undefined =>
  readingLock(path, (lock) => lock.summary(name));
