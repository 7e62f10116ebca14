import { existsSync } from "node:fs";
import { asDefsealError } from "../../core/errors.js";
import type { ServerInLock, Trouble } from "../../core/generated.js";
import { chooseLock, withHome } from "../../core/home.js";
import { reveal } from "../../core/instance.js";
import type { Change } from "../../core/types.js";
import { severityRank } from "../../review/groups.js";
import { labelOf } from "../../store/read.js";
import { realTarget } from "../../store/write.js";
import { count, mark, paint, print, printJson } from "../output.js";
import { describeChanges, subjectOf } from "../report/changes.js";
import { FINDING, FINE } from "../status.js";
import { followUp } from "../targets.js";

/** Trouble that is older has probably nothing to do with why the user is here. */
const RECENT_MS = 60 * 60 * 1000;

interface Standing extends ServerInLock {
  trouble: Trouble | undefined;
  changes: (Change & { command: string | null })[];
}

export async function run(flags: { lock?: string; clear?: boolean; json?: boolean }): Promise<number> {
  const wanted = withHome((home) => home.servers()).filter(
    ({ lock }) => flags.lock === undefined || lock === realTarget(flags.lock),
  );
  for (const { lock, server } of flags.clear ? wanted : []) withHome((home) => home.clear(lock, server));
  const rank = ({ changes }: Standing): number =>
    changes[0] ? severityRank(changes[0].severity) : Number.MAX_SAFE_INTEGER;
  const standings = wanted.map(standingOf).filter(({ changes, trouble }) => changes.length > 0 || trouble);
  standings.sort((left, right) => rank(left) - rank(right));
  const changes = standings.flatMap((standing) => standing.changes);

  if (flags.json) {
    printJson({
      changes,
      troubles: standings.flatMap(({ server, lock, trouble }) => (trouble ? [{ server, lock, ...trouble }] : [])),
    });
  } else {
    const calm =
      standings.length > 0 ? "Nothing is pending, but there was trouble:" : `${mark(true)} Nothing is pending.`;
    print([...(changes.length === 0 ? [calm] : []), ...standings.flatMap(describe)].join("\n"));
  }
  return changes.length > 0 ? FINDING : FINE;
}

function standingOf({ server, lock }: ServerInLock): Standing {
  const isDefault = !existsSync("defseal.yaml") && lock === realTarget(chooseLock(undefined));
  const approve = followUp("approve", server, undefined, isDefault ? {} : { lock });
  try {
    const { pending, trouble } = withHome((home) => home.standing(lock, server));
    const changes = pending.map(({ change, digest }) => ({
      ...change,
      command: digest && `${approve} --digest ${digest}`,
    }));
    const isRecent = trouble && Date.now() - Date.parse(trouble.time) < RECENT_MS;
    return { server, lock, trouble: isRecent ? trouble : undefined, changes };
  } catch (error) {
    const { code, message } = asDefsealError(error);
    return { server, lock, trouble: { code, message, time: new Date().toISOString() }, changes: [] };
  }
}

function describe({ server, lock, trouble, changes }: Standing): string[] {
  const about = `${paint("bold", reveal(server))} (${labelOf(lock)})`;
  const commands = changes.flatMap((change) =>
    change.command ? [`    ${subjectOf(change)}:`, `      ${paint("cyan", change.command)}`] : [],
  );
  const pending = [
    `${mark(false)} ${about}: ${count(changes.length, "definition")} withheld.`,
    ...describeChanges(changes),
    ...(commands.length > 0 ? ["  To review:", ...commands] : []),
  ];
  const lately = trouble
    ? [
        `${paint("yellow", "!")} ${about}, at ${reveal(trouble.time)} [${reveal(trouble.code)}]: ${reveal(trouble.message)}`,
      ]
    : [];
  return [...(changes.length > 0 ? pending : []), ...lately];
}
