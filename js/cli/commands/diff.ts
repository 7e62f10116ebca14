import { DefsealError } from "../../core/errors.js";
import { core } from "../../core/instance.js";
import { warn } from "../output.js";
import { judged, type ReportFlags, report } from "../report/outcome.js";
import { readCatalogFile } from "../source.js";

export async function run(oldFile: string, newFile: string, flags: ReportFlags): Promise<number> {
  if (oldFile === "-" && newFile === "-") throw new DefsealError("usage", "Only one of the two can be standard input.");
  const [before, after] = [await readCatalogFile(oldFile, warn), await readCatalogFile(newFile, warn)];
  const changes = core((wasm) => wasm.diffCatalogs(before.json, after.json, "file"));
  return report(
    [{ subject: newFile, file: newFile, ...judged(changes, flags.failOn, "no tool differs.") }],
    flags,
    false,
  );
}
