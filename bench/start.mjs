// `defseal digest` on a small file, against a Node process that does nothing; and `run` until the host is greeted.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../scripts/toolchain.mjs";
import { SERVER, startHost } from "./host.mjs";
import { median, PROGRAM, race, report, runNode, scratchFolder } from "./measure.mjs";

// With this set, every Node process first reads certificates. That would make both contenders slow, and so alike.
delete process.env.NODE_EXTRA_CA_CERTS;

const folder = scratchFolder();
const [empty, catalog] = [join(folder, "empty.mjs"), join(folder, "tools.json")];
writeFileSync(empty, "");
writeFileSync(catalog, '[{"name": "echo", "inputSchema": {"type": "object"}}]');

const [bare = 0, ours = 0] = race([() => runNode([empty]), () => runNode([PROGRAM, "digest", catalog])], 60, 3);
report(`an empty module: ${bare.toFixed(0)} ms; digest: ${ours.toFixed(0)} ms, ${(ours / bare).toFixed(2)}× that`);

/** @param {string} name @param {string[]} server */
async function untilGreeted(name, server) {
  /** @type {number[][]} */
  const times = [[], []];
  for (let round = 0; round < 21; round++) {
    for (const [index, words] of [[join(import.meta.dirname, "pipe.mjs")], [PROGRAM, "run", name, "--"]].entries()) {
      const start = performance.now();
      const host = await startHost([process.execPath, ...words, ...server]);
      times[index]?.push(performance.now() - start);
      await host.list();
      await host.close();
    }
  }
  const [piped = 0, guarded = 0] = times.map(median);
  const figures = `a pipe ${piped.toFixed(0)} ms; run ${guarded.toFixed(0)} ms, ${(guarded / piped).toFixed(2)}× that`;
  report(`until ${name} answers initialize: ${figures}`, { met: guarded / piped <= 1.6, target: "at most 1.6×" });
}

await untilGreeted("minimal", SERVER);
await untilGreeted("everything", [
  process.execPath,
  join(root, "node_modules/@modelcontextprotocol/server-everything/dist/index.js"),
]);
