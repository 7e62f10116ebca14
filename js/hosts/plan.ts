// Works out what a command would do to one file, and saves that.
import { isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";
import { basename, join } from "node:path";
import { serverOf } from "../config/host-entries.js";
import { isTomlPath } from "../config/parse.js";
import { DefsealError, within } from "../core/errors.js";
import { withHome } from "../core/home.js";
import { defsealHome } from "../store/home.js";
import { labelOf, readBytes } from "../store/read.js";
import { makeFolderFor, writeAtomically } from "../store/write.js";
import { ConfigText, leaveAlone } from "./config-text.js";
import { gatewayWords, pinName, projectsLock } from "./launch.js";
import type { HostFile } from "./locate.js";
import { configuredName, gatewayOf, unwrap, wrap } from "./rewrite.js";

export type Verb = "list" | "wrap" | "unwrap";

export interface EntryPlan {
  name: string;
  /** For a server that a user's file gives to one project. */
  project?: string;
  /** As the file is now. */
  protected: boolean;
  pin?: string;
  change?: { before: string; after: string; hosted: boolean };
  reason?: string;
}

export interface Plan {
  file: HostFile;
  before: string;
  after: string;
  servers: EntryPlan[];
}

/** Nothing tells a secret argument from another, so none of the server's own is shown. */
function masked(config: ConfigText, path: string[], gateway?: string[]): string {
  const server = gatewayOf(config, path)?.server ?? serverOf(config.at(path) as Record<string, unknown>);
  if (server.type === "http") {
    const host = URL.canParse(server.url) ? new URL(server.url).origin : "";
    return [...(gateway ? [...gateway, "--url"] : []), `${host}/***`].join(" ");
  }
  const command = server.command.replace(/[\s=].*/s, " ***");
  return [...(gateway ? [...gateway, "--"] : []), command, ...server.args.map(() => "***")].join(" ");
}

export function planFor(file: HostFile, verb: Verb): Plan {
  const bytes = readBytes(file.path);
  const original = within(labelOf(file.path), () => {
    if (!isUtf8(bytes) || bytes.includes(0)) leaveAlone("This is not UTF-8. Save it as UTF-8.");
    return new ConfigText(bytes.toString(), isTomlPath(file.path));
  });
  let config = original;

  function planEntry(path: string[]): EntryPlan {
    const entry: EntryPlan = { name: path.at(-1) ?? "", protected: false };
    if (path[0] === "projects") entry.project = path[1] ?? "";
    try {
      const configured = configuredName(config, path);
      if (configured !== undefined) {
        Object.assign(entry, { protected: true, pin: configured });
        return verb === "unwrap" ? leaveAlone("Its server is named in another file. Edit it by hand.") : entry;
      }
      const running = gatewayOf(config, path);
      if (running) Object.assign(entry, { protected: true, pin: running.name });
      if (verb !== (running ? "unwrap" : "wrap")) return entry;
      const pin = running?.name ?? pinName(file, original, path);
      const gateway = running ? ["defseal", "run", pin] : gatewayWords(file, pin);
      const next = running ? unwrap(config, path, file.host.urlKey) : wrap(config, path, gateway, file.host.urlKey);
      const change = {
        before: masked(config, path, running ? gateway : undefined),
        after: masked(next, path, running ? undefined : gateway),
        hosted: (running ?? gatewayOf(next, path))?.server.type === "http",
      };
      config = next;
      return { ...entry, pin, change };
    } catch (error) {
      if (!(error instanceof DefsealError)) throw error;
      return { ...entry, reason: error.message };
    }
  }

  const servers = file.host.maps.flatMap((pattern) => original.entries(pattern)).map(planEntry);
  return { file, before: original.text, after: config.text, servers };
}

/** Returns the backup's path. It is kept away from the file, where git might pick up its secrets. */
export function save({ file, before, after, servers }: Plan): string {
  const { host, path } = file;
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  const backup = join(defsealHome(), "backups", `${time}-${randomUUID().slice(0, 8)}-${host.id}-${basename(path)}`);
  makeFolderFor(backup);
  writeAtomically(backup, before, 0o600);
  // A running host may have written the file while the question was open.
  if (readBytes(path).toString() !== before)
    throw new DefsealError("file_busy", `${labelOf(path)} changed meanwhile, and is left alone. Run this again.`);
  writeAtomically(path, after);
  // A project's entry names no home, since others share it. This lets its gateway find ours, whatever the host strips.
  for (const { pin, change, protected: wasProtected } of file.scope === "project" ? servers : []) {
    if (pin && change && !wasProtected) withHome((home) => home.rememberEntry(projectsLock(file), pin));
  }
  return backup;
}
