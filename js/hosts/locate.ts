// Finds the hosts' files on this machine.
import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve, sep } from "node:path";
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

/** The user's files, and those of the project in the working folder. A file that two paths lead to comes once. */
export function findFiles(): HostFile[] {
  const ofProject = HOSTS.flatMap((host): HostFile[] =>
    host.project ? [{ host, path: resolve(host.project), scope: "project" }] : [],
  );
  const present = [...userFiles(), ...ofProject].filter(({ path }) => existsSync(path));
  const targets = present.map(({ path }) => realTarget(path));
  return present.filter(({ path }, index) => targets.indexOf(realTarget(path)) === index);
}

export function identify(named: string): HostFile {
  const path = resolve(named);
  const ofUser = userFiles().find((file) => realTarget(file.path) === realTarget(path));
  if (ofUser) return ofUser;
  const host = HOSTS.find(({ project }) => project && path.endsWith(sep + join(project)));
  return host ? { host, path, scope: "project" } : { host: OTHER_HOST, path, scope: "user" };
}
