import { pinOf, withHome } from "../../core/home.js";
import { reveal } from "../../core/instance.js";
import { labelOf } from "../../store/read.js";
import { actingUnder, changingPin } from "../actor.js";
import { paint, print, printJson } from "../output.js";
import { pinnedServer } from "../pinned-server.js";
import { FINE } from "../status.js";
import { followUp, type LockFlags } from "../targets.js";

interface Flags extends LockFlags {
  tool: string[];
  undo?: boolean;
  sign?: string;
  json?: boolean;
}

export async function run(given: string, flags: Flags): Promise<number> {
  const { name, lock, ...setup } = await pinnedServer("deny", given, flags);
  const acting = await actingUnder(setup, flags.sign);
  const before = pinOf(lock, name);
  changingPin(lock, name, acting, () => withHome((home) => home.deny(lock, name, flags.tool, !flags.undo), acting));
  const after = pinOf(lock, name);
  const [server, tools] = [paint("bold", reveal(name)), flags.tool.map((tool) => `"${reveal(tool)}"`).join(", ")];
  if (flags.json) {
    printJson({ server: name, lock, denied: after?.denied ?? [] });
  } else if (flags.undo) {
    print(
      `${server}: no longer denies ${tools}. To see and use that again: ${followUp("approve", given, undefined, flags)}`,
    );
  } else {
    const wasPinned = (before?.tools ?? 0) - (after?.tools ?? 0) === new Set(flags.tool).size;
    const caution = wasPinned ? "" : " Not every name was that of a pinned tool, so check the spelling.";
    print(`${server}: denies ${tools} in ${labelOf(lock)}.${caution}`);
  }
  return FINE;
}
