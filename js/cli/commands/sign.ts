import { DefsealError } from "../../core/errors.js";
import { readingLock, withHome } from "../../core/home.js";
import { reveal } from "../../core/instance.js";
import { labelOf } from "../../store/read.js";
import { actingUnder, objectionTo } from "../actor.js";
import { mark, paint, print, printJson, warn } from "../output.js";
import { pinnedServer } from "../pinned-server.js";
import { contentsOf } from "../report/outcome.js";
import { FINE } from "../status.js";
import { type LockFlags, setUp } from "../targets.js";

async function wholeLock(flags: LockFlags) {
  const { lock, setup } = await setUp({ name: "" }, flags, "person");
  return { name: undefined, lock, settings: setup.settings, home: setup.home };
}

export async function run(
  given: string | undefined,
  flags: LockFlags & { key: string; json?: boolean },
): Promise<number> {
  const { name, lock, ...setup } = await (given === undefined ? wholeLock(flags) : pinnedServer("sign", given, flags));
  const pins = readingLock(lock, (opened) => opened.summaries()).filter(({ server }) => server === (name ?? server));
  if (pins.length === 0)
    throw new DefsealError("not_pinned", `${labelOf(lock)} has no pin to sign. Run defseal pin, or give --lock.`);
  const acting = await actingUnder(setup, flags.key);
  for (const pin of pins) {
    withHome((home) => home.sign(lock, pin.server), acting);
    if (!flags.json)
      print(`${mark(true)} Signed ${paint("bold", reveal(pin.server))} in ${labelOf(lock)}: ${contentsOf(pin)}.`);
    const objection = objectionTo(lock, pin.server, acting.policies);
    if (objection) warn(objection.code, objection.message);
  }
  if (flags.json) printJson({ lock, signed: pins.map(({ server, catalog }) => ({ server, catalog })) });
  return FINE;
}
