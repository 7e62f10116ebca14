import { existsSync } from "node:fs";
import type { Config } from "../../config/load.js";
import { asDefsealError, DefsealError } from "../../core/errors.js";
import { chooseLock, pinOf, withLock } from "../../core/home.js";
import { reveal } from "../../core/instance.js";
import { labelOf } from "../../store/read.js";
import { count, warn } from "../output.js";
import { contentsOf, judged, type Outcome, type ReportFlags, report } from "../report/outcome.js";
import { warnOfSharedNames } from "../report/shared-names.js";
import {
  configsFor,
  followUp,
  givenSource,
  type LockFlags,
  lookUp,
  type NamedSource,
  namedLock,
  namedSource,
  read,
  type SourceFlags,
} from "../targets.js";

type Flags = SourceFlags & LockFlags & ReportFlags;

/** Enough to hide start-up time, and few enough that a laptop's servers still start within their time-out. */
const AT_ONCE = 4;

export async function run(name: string | undefined, file: string | undefined, flags: Flags): Promise<number> {
  const outcomes =
    name === undefined
      ? await checkAll(flags)
      : [await checkOne(name, file, await namedSource(name, file, flags), flags)];
  const checked = outcomes.filter(({ error }) => !error);
  for (const lock of new Set(checked.map(({ file }) => file)))
    warnOfSharedNames(
      lock,
      checked.map(({ subject }) => subject),
    );
  return report(outcomes, flags);
}

async function checkOne(given: string, file: string | undefined, subject: NamedSource, flags: Flags): Promise<Outcome> {
  const { name, lock: named } = subject;
  const lock = chooseLock(named);
  const pinned = pinOf(lock, name);
  // The same server may describe a tool differently in the other era.
  const { json, origin } = await read(subject, flags, pinned?.era);
  const changes = withLock(lock, (opened) => opened.check(name, json, origin));
  const about = { subject: name, file: lock, next: followUp(pinned ? "approve" : "pin", given, file, flags) };
  if (!pinned) {
    const verdict = existsSync(lock) ? "has no pin in the lock" : "has no pin, and the lock does not exist";
    return { ...about, status: "not_pinned", verdict: `${verdict} [not_pinned].`, changes };
  }

  const isPartial = origin === "file" && (pinned.prompts > 0 || pinned.instructions);
  const compared = isPartial
    ? `${count(pinned.tools, "tool")}; a file has no prompts or instructions to compare`
    : contentsOf(pinned);
  return { ...about, ...judged(changes, flags.failOn, `matches its pin (${compared}).`) };
}

async function checkAll(flags: Flags): Promise<Outcome[]> {
  if (await givenSource(undefined, flags)) throw new DefsealError("usage", "Give the server's name before its source.");
  const configs = await configsFor(flags, true);
  const names = [...new Set(configs.flatMap((config) => [...config.servers.keys()]))];
  const lock = chooseLock(namedLock(flags, configs));
  const pinnedNames = withLock(lock, (opened) => opened.summaries()).map(({ server }) => server);
  if (names.length === 0) throw nothingConfigured(pinnedNames[0], configs);

  const outcomes: Outcome[] = [];
  const queue = names.entries();
  const worker = async (): Promise<void> => {
    for (const [index, name] of queue) {
      try {
        outcomes[index] = await checkOne(name, undefined, lookUp(name, flags, configs), flags);
      } catch (error) {
        outcomes[index] = {
          subject: name,
          file: lock,
          status: "error",
          verdict: "could not be checked.",
          changes: [],
          error: asDefsealError(error),
        };
      }
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
  for (const name of pinnedNames.filter((pinned) => !outcomes.some(({ subject }) => subject === pinned))) {
    warn(
      "source_missing",
      `"${reveal(name)}" is pinned in ${labelOf(lock)} but not configured, so it was not checked.`,
    );
  }
  return outcomes;
}

function nothingConfigured(pinned: string | undefined, configs: Config[]): DefsealError {
  const where = configs.map(({ path }) => labelOf(path)).join(" or ") || "defseal.yaml or .mcp.json";
  const example = `${followUp("check", pinned ?? "NAME", undefined, {})} -- COMMAND ARGS…`;
  const problem = `No server is listed in ${where}, and a lock holds no commands or addresses.`;
  return new DefsealError("source_missing", `${problem} List your servers there, or run: ${example}`);
}
