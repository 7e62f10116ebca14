import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** The folder for the user's own lock, keys and logs. */
export function defsealHome(): string {
  const { DEFSEAL_HOME, LOCALAPPDATA, XDG_STATE_HOME } = process.env;
  if (DEFSEAL_HOME) return resolve(DEFSEAL_HOME);
  if (process.platform === "win32") return join(LOCALAPPDATA || join(homedir(), "AppData", "Local"), "defseal");
  if (process.platform === "darwin") return join(homedir(), "Library", "Application Support", "defseal");
  return join(XDG_STATE_HOME || join(homedir(), ".local", "state"), "defseal");
}
