import { withHome } from "../../core/home.js";
import { reveal } from "../../core/instance.js";
import { labelOf } from "../../store/read.js";
import { actingUnder } from "../actor.js";
import { paint, print, printJson } from "../output.js";
import { pinnedServer } from "../pinned-server.js";
import { FINE } from "../status.js";
import { followUp, type LockFlags } from "../targets.js";

export async function run(given: string, flags: LockFlags & { json?: boolean }): Promise<number> {
  const { name, lock, ...setup } = await pinnedServer("unpin", given, flags);
  withHome((home) => home.unpin(lock, name), await actingUnder(setup, undefined));
  const again = `A gateway that has run it withholds it until you run: ${followUp("pin", given, undefined, flags)}`;
  if (flags.json) printJson({ server: name, lock });
  else print(`Took ${paint("bold", reveal(name))} out of ${labelOf(lock)}. ${again}`);
  return FINE;
}
