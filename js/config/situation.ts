// Gathers how and where defseal was started. From that, the core chooses a server's lock, settings and home.
import { randomUUID } from "node:crypto";
import { isAbsolute, join, resolve } from "node:path";
import type { Folder, Named, Setup, Start, Starter } from "../core/generated.js";
import { LOCK_NAME, withHome } from "../core/home.js";
import { foldersUpwards, projectFiles } from "../hosts/locate.js";
import { HOSTS } from "../hosts/table.js";
import { isFile, readBytes } from "../store/read.js";
import type { Server } from "../transport/upstream.js";

export const SETTINGS_NAME = "defseal.yaml";

export interface Entry {
  server: string;
  starter: Starter;
  launch: string | undefined;
  lock?: string | undefined;
  config?: string | undefined;
  home?: string | undefined;
  /** Where it starts, if not in the working folder. */
  folder?: string | undefined;
  /** The folder whose files say how to start the server, if the entry does not. */
  definedIn?: string | undefined;
  /** The lock that a settings file names. Without this function, no settings file is looked for. */
  lockNamedIn?(settings: string): Promise<string | undefined>;
}

/** What tells one server from another with the same name. */
export const launchOf = (server: Server): string =>
  JSON.stringify(server.type === "http" ? server.url : [server.command, ...server.args]);

const namedBy = (path: string | undefined): Named =>
  path === undefined ? { by: "nothing" } : isAbsolute(path) ? { by: "absolute_path", path } : { by: "relative_path" };

/** The other names under which a project's lock may pin this server: `NAME`, and `NAME@HOST` for each host. */
function otherNames(server: string): string[] {
  const suffixes = HOSTS.filter(({ project }) => project.length > 0).map(({ id }) => `@${id}`);
  const suffix = suffixes.find((end) => server.endsWith(end));
  const plain = suffix ? server.slice(0, -suffix.length) : server;
  return [plain, ...suffixes.map((end) => plain + end)].filter((name) => name !== server);
}

/** Looks for the name as JSON or TOML would write it. Parsing every host's file would slow each gateway's start. */
function lists(path: string, server: string): boolean {
  try {
    const text = readBytes(path);
    const names = [server, ...otherNames(server)];
    return names.some((name) => [`"${name}"`, `'${name}'`, `.${name}]`].some((spelling) => text.includes(spelling)));
  } catch {
    return false;
  }
}

async function folderAt(path: string, entry: Entry, settingsLock: string | undefined): Promise<Folder> {
  const { server, lock, config, lockNamedIn, definedIn } = entry;
  const candidate = config !== undefined && isAbsolute(config) ? undefined : join(path, config ?? SETTINGS_NAME);
  const settings = lockNamedIn && candidate && isFile(candidate) ? candidate : undefined;
  const isOpen = lock === undefined && settingsLock === undefined && entry.home === undefined;
  // A file that only lies here may be anything. If it turns out to apply, its faults are reported then.
  const named = settings && isOpen ? await lockNamedIn?.(settings).catch(() => undefined) : undefined;
  const offered = named ?? resolve(path, lock === undefined || isAbsolute(lock) ? LOCK_NAME : lock);
  return {
    path,
    lock: offered,
    hasLock: isFile(offered),
    namesLock: named !== undefined,
    settings,
    listsServer: projectFiles(path).some((file) => lists(file.path, server)),
    definesServer: path === definedIn,
  };
}

export async function chooseSetup(entry: Entry): Promise<Setup> {
  const { server, starter, launch, lock, config, home } = entry;
  const isConfigFixed = config !== undefined && isAbsolute(config);
  const settingsLock = isConfigFixed && lock === undefined ? await entry.lockNamedIn?.(config) : undefined;
  const situation = {
    server,
    otherNames: otherNames(server),
    launch,
    starter,
    lock: namedBy(lock ?? settingsLock),
    settings: namedBy(config),
    isUsersEntry: home !== undefined,
    folders: await Promise.all(foldersUpwards(entry.folder).map((path) => folderAt(path, entry, settingsLock))),
  };
  return withHome((known) => known.choose(situation));
}

export const startOf = (setup: Setup, launch: string | undefined): Start => ({
  setup,
  launch,
  salt: randomUUID(),
  time: new Date().toISOString(),
});
