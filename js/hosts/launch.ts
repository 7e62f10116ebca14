// The words that start the gateway for an entry.
import { createHash } from "node:crypto";
import { basename } from "node:path";
import { LOCK_NAME, usersLock } from "../core/home.js";
import { OWN_PROGRAM } from "../package.js";
import { leaveAlone } from "./config-text.js";
import type { HostFile } from "./locate.js";
import { OTHER_HOST } from "./table.js";

const TEMPORARY_INSTALL = /[\\/](_npx|dlx(-\w+)?|bunx-[^\\/]+)[\\/]/;

/** Two entries may share a name and be different servers, so a pin's name also says where its entry is. */
export function pinName({ host, path: file }: HostFile, path: string[]): string {
  const name = path.at(-1) ?? "";
  // Anything else might be read as a flag, or expanded by the host.
  const safe = name.replace(/^\W|[^\w.-]/g, "_").slice(0, 100) || "_";
  const isPlain = safe === name && path.length === 2 && host !== OTHER_HOST;
  // `defseal pin NAME` reads this file by default, so its pins may exist already.
  if (isPlain && basename(file) === ".mcp.json") return name;
  const place = JSON.stringify([host === OTHER_HOST ? file : "", path]);
  return `${safe}@${host.id}${isPlain ? "" : `-${createHash("sha256").update(place).digest("hex").slice(0, 8)}`}`;
}

export function gatewayWords({ host, scope }: HostFile, pin: string): string[] {
  if (scope === "project")
    return ["defseal", "run", pin, "--lock", host.workspace ? `${host.workspace}/${LOCK_NAME}` : LOCK_NAME];
  const program = [process.execPath, OWN_PROGRAM];
  if (program.some((path) => TEMPORARY_INSTALL.test(path)))
    leaveAlone("defseal is running from a temporary cache. Install it with npm install -g, and wrap again.");
  return [...program, "run", pin, "--lock", usersLock()];
}
