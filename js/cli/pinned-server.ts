// Finds the lock that a person means, for commands that work on a pin and need no server.
import { DefsealError } from "../core/errors.js";
import type { Setup } from "../core/generated.js";
import { pinOf } from "../core/home.js";
import { core, reveal } from "../core/instance.js";
import { isFile, labelOf } from "../store/read.js";
import { knownServers } from "./pending.js";
import { followUp, type LockFlags, setUp } from "./targets.js";

export interface PinnedServer extends Pick<Setup, "settings" | "home"> {
  name: string;
  lock: string;
}

/** The lock of this folder if it has the pin. Otherwise the error names the other locks that have one like it. */
export async function pinnedServer(verb: string, given: string, flags: LockFlags): Promise<PinnedServer> {
  core((wasm) => wasm.checkServerName(given));
  const { name, lock, setup } = await setUp({ name: given }, flags, "person");
  if (pinOf(lock, name)) return { name, lock, settings: setup.settings, home: setup.home };
  const similar = knownServers().servers.filter(
    ({ server, lock: other }) => (server === given || server.startsWith(`${given}@`)) && isFile(other),
  );
  const commands = new Set(
    similar.map(({ server, lock: other }) => `\n  ${followUp(verb, server, undefined, { lock: other })}`),
  );
  const remedy = commands.size > 0 ? `Did you mean:${[...commands].join("")}` : "Check the name, or give --lock.";
  throw new DefsealError("not_pinned", `"${reveal(name)}" has no pin in ${labelOf(lock)}. ${remedy}`);
}
