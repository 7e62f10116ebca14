// `defseal digest` on a small file, against a Node process that does nothing; and `run` until the host is greeted.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { SERVER, startHost } from "./host.mjs";
import { median, PROGRAM, race, report, runNode, scratchFolder } from "./measure.mjs";

const folder = scratchFolder();
const [empty, catalog] = [join(folder, "empty.mjs"), join(folder, "tools.json")];
writeFileSync(empty, "");
writeFileSync(catalog, '[{"name": "echo", "inputSchema": {"type": "object"}}]');

const [bare = 0, ours = 0] = race([() => runNode([empty]), () => runNode([PROGRAM, "digest", catalog])], 60, 3);
report(`an empty module: ${bare.toFixed(0)} ms; digest: ${ours.toFixed(0)} ms, ${(ours / bare).toFixed(2)}× that`);

const contenders = [[join(import.meta.dirname, "pipe.mjs")], [PROGRAM, "run", "s", "--"]];
/** @type {number[][]} */
const times = [[], []];
for (let round = 0; round < 40; round++) {
  for (const [index, words] of contenders.entries()) {
    const start = performance.now();
    const host = await startHost([process.execPath, ...words, ...SERVER]);
    times[index]?.push(performance.now() - start);
    await host.call();
    await host.close();
  }
}
const [piped = 0, guarded = 0] = times.map(median);
report(
  `until initialize is answered: a pipe ${piped.toFixed(0)} ms; run ${guarded.toFixed(0)} ms, ${(guarded / piped).toFixed(2)}× that`,
  {
    met: guarded / piped <= 1.6,
    target: "at most 1.6×",
  },
);
