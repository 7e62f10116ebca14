// Opens a private copy of the inspector with files written into it. No server is needed.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { asDefsealError } from "../../core/errors.js";
import { packageFile } from "../../package.js";
import { rankOf } from "../../review/groups.js";
import type { Pending, Preloaded } from "../../review/preloaded.js";
import { defsealHome } from "../../store/home.js";
import { isFile, readRaw } from "../../store/read.js";
import { makeFolderFor, writeAtomically } from "../../store/write.js";
import { openInBrowser } from "../browser.js";
import { print, printJson } from "../output.js";
import { knownServers, standingOf } from "../pending.js";
import { FINE } from "../status.js";
import { followUp } from "../targets.js";

const SLOT = '<script type="application/json" id="preloaded">';

interface Flags {
  open: boolean;
  home?: string;
  json?: boolean;
}

async function pendingNow({ home }: Flags): Promise<Pending> {
  const { servers, unreadable } = knownServers();
  const pending: Pending = {
    upgrades: [],
    unreadable: unreadable.map(({ message }) => message),
    time: new Date().toISOString(),
  };
  for (const known of servers) {
    try {
      const { server, lock, pending: items, digest } = await standingOf(known);
      const command = digest && `${followUp("approve", server, undefined, { lock, home })} --digest ${digest}`;
      if (items.length > 0)
        pending.upgrades.push({ server, lock, command, changes: items.map(({ change }) => change) });
    } catch (error) {
      pending.unreadable.push(asDefsealError(error).message);
    }
  }
  pending.upgrades.sort((left, right) => rankOf(left.changes) - rankOf(right.changes));
  return pending;
}

export async function run(paths: string[], flags: Flags): Promise<number> {
  const file = async (name: string) => ({
    name,
    path: isFile(name) ? resolve(name) : undefined,
    base64: (await readRaw(name)).toString("base64"),
  });
  const preloaded: Preloaded = {
    files: await Promise.all(paths.map(file)),
    pending: paths.length > 0 ? undefined : await pendingNow(flags),
  };
  // With no `<` in it, nothing in the data can end its element.
  const data = JSON.stringify(preloaded).replaceAll("<", "\\u003c");
  const page = readFileSync(packageFile("inspector.html"), "utf8").replace(SLOT, () => SLOT + data);
  const path = join(defsealHome(), "inspector.html");
  makeFolderFor(path);
  writeAtomically(path, page, 0o600);

  const url = pathToFileURL(path).href;
  if (flags.json) printJson({ path, url });
  else print(url);
  if (flags.open) openInBrowser(url);
  return FINE;
}
