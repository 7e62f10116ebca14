// `log show --digest` over 30 machines' logs: its peak memory, and how its time grows with the records.
import { linkSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { callLog } from "./call-log.mjs";
import { PROGRAM, peakMegabytes, report } from "./measure.mjs";

const [MACHINES, CALLS] = [30, 100_000];

/** Every machine has the same log, which costs as much to read as its own would. @param {number} calls */
function fleetOf(calls) {
  const { path, publicKey, addCalls } = callLog();
  addCalls(calls);
  const folders = Array.from({ length: MACHINES }, (_, index) => join(dirname(path), `m${index}`));
  for (const folder of folders) {
    mkdirSync(folder);
    linkSync(path, join(folder, "audit.jsonl"));
  }
  return { folders, publicKey };
}

const [small, large] = [fleetOf(CALLS / 10), fleetOf(CALLS)];
/** @type {[string, (key: string) => string[]][]} */
const searches = [
  ["for a digest", () => ["--digest", "1".repeat(64)]],
  ["for a tool, which parses every record", () => ["--tool", "other"]],
  ["for a digest, with every record verified", (key) => ["--digest", "1".repeat(64), "--key", key]],
];
for (const [what, flags] of searches) {
  const [tenth, whole] = [small, large].map(({ folders, publicKey }) => {
    const started = performance.now();
    const megabytes = peakMegabytes([PROGRAM, "log", "show", ...folders, ...flags(publicKey)]);
    return { megabytes, seconds: (performance.now() - started) / 1000 };
  });
  if (!tenth || !whole) continue;
  const growth = whole.seconds / tenth.seconds;
  report(
    `3,000,000 records ${what}: ${whole.seconds.toFixed(1)} s, ${growth.toFixed(1)}× a tenth of them; ${whole.megabytes.toFixed(0)} MB`,
    {
      met: whole.megabytes < 200 && growth < 12,
      target: "200 MB, and about 10×",
    },
  );
}
