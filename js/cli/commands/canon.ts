import { canonicalize } from "../../api/digest.js";
import { within } from "../../core/errors.js";
import { labelOf, readSaved } from "../../store/read.js";
import { escapeInvisible, warn } from "../output.js";
import { FINE } from "../status.js";

export async function run(file: string): Promise<number> {
  const json = await readSaved(file);
  const canonical = within(labelOf(file), () => canonicalize(json));
  // RFC 8785 leaves C1 controls and bidi overrides raw, and a terminal would obey them.
  const shown = process.stdout.isTTY ? escapeInvisible(canonical) : canonical;
  if (shown !== canonical)
    warn(
      "escaped_for_terminal",
      "Invisible characters are shown as escapes. Redirect the output to get the exact bytes.",
    );
  process.stdout.write(shown);
  return FINE;
}
