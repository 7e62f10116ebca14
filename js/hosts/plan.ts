// Works out what a command would do to one file, and saves that.
import { isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";
import { basename, join } from "node:path";
import { surroundingsOf } from "../config/as-host.js";
import type { Surroundings } from "../config/dialects.js";
import { isTable } from "../config/host-entries.js";
import { isTomlPath } from "../config/parse.js";
import { DefsealError, within } from "../core/errors.js";
import { withHome } from "../core/home.js";
import { defsealHome } from "../store/home.js";
import { labelOf, readBytes } from "../store/read.js";
import { makeFolderFor, writeAtomically } from "../store/write.js";
import { ConfigText, leaveAlone } from "./config-text.js";
import { type EntryPlan, planEntry, type Verb } from "./entry-plan.js";
import { rememberWrapped } from "./find.js";
import { type HostList, listsFor } from "./host-lists.js";
import { projectsLock } from "./launch.js";
import { writeLauncher } from "./launcher.js";
import type { HostFile } from "./locate.js";

export interface Plan {
  file: HostFile;
  before: string;
  after: string;
  servers: EntryPlan[];
  /** For each of `servers`, the entry as the file has it now. */
  entries: unknown[];
  around: Surroundings;
}

export function planFor(file: HostFile, verb: Verb, action?: string): Plan {
  const bytes = readBytes(file.path);
  const original = within(labelOf(file.path), () => {
    if (!isUtf8(bytes) || bytes.includes(0)) leaveAlone("This is not UTF-8. Save it as UTF-8.");
    return new ConfigText(bytes.toString(), isTomlPath(file.path));
  });
  let [config, lists]: [ConfigText, HostList[] | undefined] = [original, undefined];
  const around = surroundingsOf(file, isTable(original.data) ? original.data : {});
  const context = { file, around, action, lists: () => (lists ??= listsFor(file)) };
  const paths = file.host.maps.flatMap((pattern) => original.entries(pattern));
  const servers = paths.map((path) => {
    const [plan, next] = planEntry(context, original, config, path, verb);
    config = next;
    return plan;
  });
  return {
    file,
    before: original.text,
    after: config.text,
    servers,
    entries: paths.map((path) => original.at(path)),
    around,
  };
}

/**
 * Returns the backup's path, or null if only the launcher had to change. The backup goes in the home: beside the file,
 * git might pick up its secrets.
 */
export function save({ file, before, after, servers }: Plan, verb: Verb): string | null {
  const { host, path, scope } = file;
  if (verb === "wrap") {
    if (scope === "user" && process.platform !== "win32") writeLauncher();
    rememberWrapped(file);
  }
  if (before === after) return null;
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  const backup = join(defsealHome(), "backups", `${time}-${randomUUID().slice(0, 8)}-${host.id}-${basename(path)}`);
  makeFolderFor(backup);
  writeAtomically(backup, before, 0o600);
  // A running host may have written the file while the question was open.
  if (readBytes(path).toString() !== before)
    throw new DefsealError("file_busy", `${labelOf(path)} changed meanwhile, and is left alone. Run this again.`);
  writeAtomically(path, after);
  // A project's entry names no home, since others share it. This lets its gateway find ours, whatever the host strips.
  for (const { pin, change, wrapped } of scope === "project" ? servers : []) {
    if (pin && change && !wrapped) withHome((home) => home.rememberEntry(projectsLock(file), pin));
  }
  return backup;
}
