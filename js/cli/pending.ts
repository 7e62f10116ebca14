// Finds what gateways have left for a person, in every home that they may have used.
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import type { KnownServer, KnownServers } from "../core/generated.js";
import { withHome } from "../core/home.js";
import { foldersUpwards } from "../hosts/locate.js";
import { followUp } from "./targets.js";

/** A named home keeps to itself, but for this project: its host may have stripped the variable that names it. */
export function knownServers(): KnownServers {
  const { servers, unreadable } = withHome((home) => home.servers());
  const above = foldersUpwards();
  return { servers: servers.filter(({ isForeign, lock }) => !isForeign || above.includes(dirname(lock))), unreadable };
}

export interface Awaiting extends KnownServer {
  /** The digests of what is withheld. With none, it is a first use that awaits review. */
  digests: (string | null)[];
}

/** The servers with something to review. One whose lock cannot be read is for `status` to report. */
export function awaitingReview(wanted: (name: string) => boolean): Awaiting[] {
  return knownServers()
    .servers.filter(({ server, lock }) => wanted(server) && existsSync(lock))
    .flatMap((known) => {
      try {
        const {
          pending,
          unreviewed,
          digest: ofAll,
        } = withHome((home) => home.standing(known.lock, known.server), known.home);
        const digests = [...pending.map(({ digest }) => digest), ...(ofAll ? [ofAll] : [])];
        return pending.length + unreviewed > 0 ? [{ ...known, digests }] : [];
      } catch {
        return [];
      }
    });
}

export const commandsFor = (servers: KnownServer[]): string =>
  [...new Set(servers.map(({ server, lock }) => `\n  ${followUp("approve", server, undefined, { lock })}`))].join("");

/** For an error's end. The server may run under another lock, or as `NAME@HOST` after `hosts wrap`. */
export function similarPending(name: string): string {
  const similar = awaitingReview((server) => server === name || server.startsWith(`${name}@`));
  return similar.length === 0 ? "" : ` Or did you mean:${commandsFor(similar)}`;
}
