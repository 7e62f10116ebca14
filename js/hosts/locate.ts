// Finds the hosts' files on this machine.
import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve, sep } from "node:path";
import { isFile } from "../store/read.js";
import { realTarget } from "../store/write.js";
import { HOSTS, type Host, OTHER_HOST } from "./table.js";

export interface HostFile {
  host: Host;
  path: string;
  scope: "user" | "project";
}

/** A Microsoft Store install of Claude Desktop has an application folder of its own. */
function claudeStoreFolders(packages: string): string[] {
  try {
    const names = readdirSync(packages).filter((name) => name.startsWith("Claude_"));
    return names.map((name) => join(packages, name, "LocalCache", "Roaming"));
  } catch {
    return [];
  }
}

export function userFiles(platform = process.platform, env = process.env, home = homedir()): HostFile[] {
  const xdg = env.XDG_CONFIG_HOME || join(home, ".config");
  const roaming = env.APPDATA || join(home, "AppData", "Roaming");
  const packages = join(env.LOCALAPPDATA || join(home, "AppData", "Local"), "Packages");
  const folders: Record<string, string[]> = {
    home: [home],
    xdg: [xdg],
    codex: [env.CODEX_HOME || join(home, ".codex")],
    ...(platform === "win32"
      ? { apps: [roaming], zed: [join(roaming, "Zed")], claudeStore: claudeStoreFolders(packages) }
      : platform === "darwin"
        ? { apps: [join(home, "Library", "Application Support")], zed: [join(home, ".config", "zed")] }
        : { apps: [xdg], zed: [join(xdg, "zed")] }),
  };
  return HOSTS.flatMap((host) =>
    host.user.flatMap((pattern) => {
      const [base = "", ...rest] = pattern.split("/");
      return (folders[base] ?? []).map((folder): HostFile => ({ host, path: resolve(folder, ...rest), scope: "user" }));
    }),
  );
}

/** The working folder, then each one above it. */
export function foldersUpwards(): string[] {
  const folders = [process.cwd()];
  for (let above = dirname(process.cwd()); above !== folders.at(-1); above = dirname(above)) folders.push(above);
  return folders;
}

/** The hosts' project files in a folder. In the user's home folder, most such paths are the user's own files. */
export function projectFiles(folder: string): HostFile[] {
  const files = HOSTS.flatMap((host) =>
    host.project.map((file): HostFile => ({ host, path: resolve(folder, file), scope: "project" })),
  ).filter(({ path }) => isFile(path));
  const ofUser = files.length > 0 ? userFiles().map(({ path }) => realTarget(path)) : [];
  return files.filter(({ path }) => !ofUser.includes(realTarget(path)));
}

/** The folder of the project that a host's file belongs to. */
export function projectOf({ host, path }: HostFile): string {
  const file = host.project.find((name) => path.endsWith(sep + join(name))) ?? "";
  return resolve(path.slice(0, path.length - file.length));
}

/** The user's files, and those of the project in the working folder. A file that two paths lead to comes once. */
export function findFiles(): HostFile[] {
  const present = [...userFiles(), ...projectFiles(process.cwd())].filter(({ path }) => existsSync(path));
  const targets = present.map(({ path }) => realTarget(path));
  return present.filter(({ path }, index) => targets.indexOf(realTarget(path)) === index);
}

export function identify(named: string): HostFile {
  const path = resolve(named);
  const ofUser = userFiles().find((file) => realTarget(file.path) === realTarget(path));
  if (ofUser) return ofUser;
  const host = HOSTS.find(({ project }) => project.some((file) => path.endsWith(sep + join(file))));
  return host ? { host, path, scope: "project" } : { host: OTHER_HOST, path, scope: "user" };
}
