// The core's view of the locks, and of what gateways keep in the user's folder.
import { defsealHome } from "../store/home.js";
import { store } from "../store/store.js";
import type { PinSummary } from "./generated.js";
import { type CoreObject, Handle } from "./instance.js";

export const LOCK_NAME = "defseal.lock";

export function withHome<T>(work: (home: CoreObject<"Home">) => T): T {
  const folder = defsealHome();
  return new Handle((wasm) => new wasm.Home(store, folder)).useAndFree(work);
}

/** Reads a lock for the time that `work` takes. One that does not exist is empty. */
export function withLock<T>(path: string, work: (lock: CoreObject<"Lock">) => T): T {
  return new Handle(() => withHome((home) => home.readLock(path))).useAndFree(work);
}

export const usersLock = (): string => withHome((home) => home.usersLock());

export const chooseLock = (named: string | undefined): string => named ?? withHome((home) => home.defaultLock());

export const pinOf = (path: string, name: string): PinSummary | undefined =>
  withLock(path, (lock) => lock.summary(name));
