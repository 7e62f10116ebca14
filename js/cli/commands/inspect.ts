// Opens a private copy of the inspector with files written into it. No server is needed.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { withHome } from "../../core/home.js";
import { packageFile } from "../../package.js";
import { defsealHome } from "../../store/home.js";
import { readLockBytes, readRaw } from "../../store/read.js";
import { makeFolderFor, writeAtomically } from "../../store/write.js";
import { openInBrowser } from "../browser.js";
import { print, printJson } from "../output.js";
import { awaitingReview } from "../pending.js";
import { FINE } from "../status.js";
import { followUp } from "../targets.js";

const SLOT = '<script type="application/json" id="preloaded">';

async function pendingFiles(): Promise<object[]> {
  const states = (await awaitingReview(() => true)).filter(({ digests }) => digests.length > 0);
  const locks = [...new Set(states.map(({ lock }) => lock))].map((name) => ({
    name,
    base64: readLockBytes(name)?.toString("base64") ?? "",
  }));
  const withheld = states.map(({ server, lock, home: at }) => {
    return {
      name: server,
      base64: Buffer.from(withHome((home) => home.pendingSnapshot(lock, server), { at })).toString("base64"),
      pending: { server, lock, command: followUp("approve", server, undefined, { lock }) },
    };
  });
  return [...locks, ...withheld];
}

export async function run(paths: string[], flags: { open: boolean; json?: boolean }): Promise<number> {
  const named = await Promise.all(
    paths.map(async (name) => ({ name, base64: (await readRaw(name)).toString("base64") })),
  );
  // With no `<` in it, nothing in the data can end its element.
  const data = JSON.stringify(paths.length > 0 ? named : await pendingFiles()).replaceAll("<", "\\u003c");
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
