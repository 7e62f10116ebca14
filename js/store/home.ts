import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { HomeFolders } from "../core/generated.js";

let named: string | undefined;

/** Makes a folder the home of this process, as `--home` does. Unlike a variable, it does not reach the server. */
export function nameHome(folder: string): void {
  named = resolve(folder);
}

/** Runs `work` as a process would that had this `--home`. Nothing else may use the home meanwhile. */
export async function underHome<T>(folder: string | undefined, work: () => Promise<T>): Promise<T> {
  const earlier = named;
  if (folder !== undefined) nameHome(folder);
  try {
    return await work();
  } finally {
    named = earlier;
  }
}

/** `env` has the variables that may move it. */
function defaultHome(env: NodeJS.ProcessEnv): string {
  if (process.platform === "win32") return join(env.LOCALAPPDATA || join(homedir(), "AppData", "Local"), "defseal");
  if (process.platform === "darwin") return join(homedir(), "Library", "Application Support", "defseal");
  return join(env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "defseal");
}

export function homeFolders(): HomeFolders {
  const given = named ?? process.env.DEFSEAL_HOME;
  return { own: resolve(given || defaultHome(process.env)), isNamed: Boolean(given), usual: resolve(defaultHome({})) };
}

let adopted: string | undefined;

/** Has this process keep its log and find its sign-ins in the home that was chosen for its one server. */
export function adoptHome(folder: string): void {
  adopted = folder;
}

/** The folder for the user's own lock, keys and logs. */
export const defsealHome = (): string => adopted ?? homeFolders().own;
