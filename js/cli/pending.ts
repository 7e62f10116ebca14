// Finds what gateways have left for a person, in every home that they may have used.
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { readPolicies } from "../config/policy.js";
import type { KnownServer, KnownServers, Standing } from "../core/generated.js";
import { withHome } from "../core/home.js";
import { foldersUpwards } from "../hosts/locate.js";
import { isFile } from "../store/read.js";
import { followUp } from "./targets.js";

/**
 * When a home is named, the usual home's servers are left out, except those whose lock is in this folder or above.
 * Their host may have stripped `DEFSEAL_HOME`, so that their gateways wrote to the usual home.
 */
export function knownServers(): KnownServers {
  const { servers, unreadable } = withHome((home) => home.servers());
  const above = foldersUpwards();
  return { servers: servers.filter(({ isForeign, lock }) => !isForeign || above.includes(dirname(lock))), unreadable };
}

/** What gateways have left under one name, less what the policies of its home rule out. */
export async function standingOf({ lock, server, home: at }: KnownServer): Promise<Standing> {
  return withHome((home) => home.standing(lock, server), { at, policies: await readPolicies(at) });
}

export interface Awaiting extends KnownServer {
  /** The digests of what is withheld. With none, it is a first use that awaits review. */
  digests: (string | null)[];
  /** The settings file that its gateway last ran under, if that is still there. */
  settings: string | null;
}

async function awaiting(known: KnownServer): Promise<Awaiting[]> {
  const { pending, unreviewed, digest: ofAll, setup } = await standingOf(known);
  const digests = [...pending.map(({ digest }) => digest), ...(ofAll ? [ofAll] : [])];
  const settings = setup?.settings && isFile(setup.settings) ? setup.settings : null;
  return pending.length + unreviewed > 0 ? [{ ...known, digests, settings }] : [];
}

/** The servers with something to review. One whose lock cannot be read is for `status` to report. */
export async function awaitingReview(wanted: (name: string) => boolean): Promise<Awaiting[]> {
  const servers = knownServers().servers.filter(({ server, lock }) => wanted(server) && existsSync(lock));
  return (await Promise.all(servers.map((known) => awaiting(known).catch(() => [])))).flat();
}

export const commandsFor = (servers: KnownServer[]): string =>
  [...new Set(servers.map(({ server, lock }) => `\n  ${followUp("approve", server, undefined, { lock })}`))].join("");

/** For an error's end. The server may run under another lock, or as `NAME@HOST` after `hosts wrap`. */
export async function similarPending(name: string): Promise<string> {
  const similar = await awaitingReview((server) => server === name || server.startsWith(`${name}@`));
  return similar.length === 0 ? "" : ` Or did you mean:${commandsFor(similar)}`;
}
