import { DefsealError } from "../../core/errors.js";
import { createKeyIfAbsent } from "../../store/key-file.js";
import { labelOf } from "../../store/read.js";
import { print, printJson } from "../output.js";
import { FINE } from "../status.js";

export async function run(file: string, { json }: { json?: boolean }): Promise<number> {
  const keyId = createKeyIfAbsent(file);
  if (keyId === undefined)
    throw new DefsealError(
      "file_exists",
      `${labelOf(file)} exists, and a key is never overwritten. Choose another name.`,
    );
  if (json) printJson({ privateKey: file, publicKey: `${file}.pub`, keyId });
  else print(`Wrote ${labelOf(file)} (keep it secret) and ${labelOf(file)}.pub (share it). Key id: ${keyId}`);
  return FINE;
}
