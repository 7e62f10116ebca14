import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { runVectors } from "../../conformance/run.js";
import { inContext } from "../../core/errors.js";
import { reveal } from "../../core/instance.js";
import { packageFile } from "../../package.js";
import { labelOf, readSaved } from "../../store/read.js";
import { escapeInvisible, print, printError, printJson } from "../output.js";
import { FINDING, FINE } from "../status.js";

const OUR_VECTORS = packageFile("vectors");

function ourFiles(): string[] {
  const names = readdirSync(OUR_VECTORS).filter((name) => name.endsWith(".json") && !name.endsWith(".schema.json"));
  return names.sort().map((name) => join(OUR_VECTORS, name));
}

export async function run(files: string[], { json }: { json?: boolean }): Promise<number> {
  const lines: object[] = [];
  let ok = true;
  for (const file of files.length > 0 ? files : ourFiles()) {
    const text = (await readSaved(file)).toString();
    const results = await runVectors(text, basename(file, ".json")).catch((error: unknown) => {
      throw inContext(labelOf(file), error);
    });
    for (const result of results) {
      if (json) lines.push(result.line);
      else print(escapeInvisible(JSON.stringify(result.line)));
      if (!result.ok)
        printError({
          code: "vector_differs",
          message: `${labelOf(file)}: ${reveal(String(result.id))} is not as expected.`,
        });
      ok &&= result.ok;
    }
  }
  if (json) printJson({ ok, cases: lines });
  return ok ? FINE : FINDING;
}
