// The log that a command means when it is given no path: the one that the user's gateways write to.
import { join } from "node:path";
import type { Settings } from "../config/settings.js";
import { SETTINGS_NAME } from "../config/situation.js";
import { defsealHome } from "../store/home.js";
import { isFile } from "../store/read.js";
import { settingsOf } from "./guard-flags.js";
import { loadConfig } from "./targets.js";

export interface LogFlags {
  config?: string;
  log?: string;
  key?: string;
}

export async function logSettings({ config, log, key }: LogFlags): Promise<Settings> {
  const own = join(defsealHome(), SETTINGS_NAME);
  const path = config ?? (isFile(own) ? own : undefined);
  return settingsOf(path === undefined ? undefined : await loadConfig(path), { log, key });
}
