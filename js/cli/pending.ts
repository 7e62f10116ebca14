// Finds what gateways have left for a person to review under one server's name.
import { existsSync } from "node:fs";
import { withHome } from "../core/home.js";
import { followUp } from "./targets.js";

/** For an error's end. The server may run under another lock, or as `NAME@HOST` after `hosts wrap`. */
export function similarPending(name: string): string {
  try {
    const commands = withHome((home) => home.servers())
      .filter(({ server, lock }) => (server === name || server.startsWith(`${name}@`)) && existsSync(lock))
      .map(({ server, lock }) => withHome((home) => home.standing(lock, server)))
      .filter(({ pending, unreviewed }) => pending.length > 0 || unreviewed > 0)
      .map(({ server, lock }) => `\n  ${followUp("approve", server, undefined, { lock })}`);
    return commands.length === 0 ? "" : ` Or did you mean:${commands.join("")}`;
  } catch {
    // Another server's damaged file is for `status` to report.
    return "";
  }
}
