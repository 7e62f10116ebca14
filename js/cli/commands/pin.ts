import { pinOf, withHome } from "../../core/home.js";
import { reveal } from "../../core/instance.js";
import type { Change } from "../../core/types.js";
import { isAtLeast } from "../../review/groups.js";
import { labelOf } from "../../store/read.js";
import { actingUnder, changingPin } from "../actor.js";
import { paint, print, printJson, warn } from "../output.js";
import { describeChanges } from "../report/changes.js";
import { describeFindings } from "../report/findings.js";
import { contentsOf } from "../report/outcome.js";
import { warnOfSharedNames } from "../report/shared-names.js";
import { FINDING, FINE } from "../status.js";
import { followUp, type LockFlags, namedSource, read, rememberChoice, type SourceFlags } from "../targets.js";

export async function run(
  given: string,
  file: string | undefined,
  flags: SourceFlags & LockFlags & { sign?: string; json?: boolean },
): Promise<number> {
  const subject = await namedSource(given, file, flags, "person_pinning");
  const { name, lock: path } = subject;
  const earlier = pinOf(path, name);
  const { json, origin } = await read(subject, flags, earlier?.era);
  const acting = await actingUnder(subject.setup, flags.sign);
  const pin = () => withHome((home) => home.pin(path, name, json, origin), acting);
  const { pinned, summary } = changingPin(path, name, acting, pin);
  const { created, changes, hidden, findings } = pinned;

  const differs = changes.some(({ severity }) => isAtLeast(severity, "minor"));
  if (created || !differs) rememberChoice(subject);
  const [server, contents] = [paint("bold", reveal(name)), summary ? contentsOf(summary) : ""];
  const show = (heading: string, shown: Change[]): void => {
    if (shown.length > 0) print([heading, ...describeChanges(shown, { whole: true })].join("\n"));
  };
  if (flags.json) {
    printJson({ ...summary, lock: path, created, changes, hidden, findings });
  } else if (created) {
    print(`Pinned ${server} in ${labelOf(path)}: ${contents}.`);
    show("These could not be pinned, and every check will fail on them:", changes);
    show("These were pinned with hidden characters:", hidden);
    if (findings.length > 0) print(["These were pinned, and a scan finds:", ...describeFindings(findings)].join("\n"));
    print(`Commit the lock. To check the server: ${followUp("check", given, file, flags)}`);
  } else if (differs) {
    show(`${server} is pinned already and now differs, so the lock was left as it is:`, changes);
    print(`  Next: ${paint("cyan", followUp("approve", given, file, flags))}`);
  } else {
    print(`${server} is pinned already, and matches its pin: ${contents}.`);
  }
  if (flags.sign !== undefined && !flags.json && (created || !differs)) print("The pin is signed.");
  if (created && summary?.tools === 0) {
    const remedy = `If it needs a credential or time to register them, mend that and run ${followUp("approve", given, file, flags)}`;
    warn("empty_list", `${reveal(name)} listed no tools, so any that it lists later will be withheld. ${remedy}`);
  }
  if (hidden.length > 0)
    warn("hidden_characters", `${reveal(name)} hides text from you. Do not use it until you know why.`);
  if (findings.some(({ level }) => level === "high"))
    warn("scan_finding", `${reveal(name)} has text that looks like an attack. Read it before you use the server.`);
  if (created) warnOfSharedNames(path, [name]);
  return differs ? FINDING : FINE;
}
