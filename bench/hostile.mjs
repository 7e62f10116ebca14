// What one server of `serve` can cost another, and what many servers cost together. Each gateway has 1 GB at most.
import { execFileSync } from "node:child_process";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { root } from "../scripts/toolchain.mjs";
import { CALL, folder as common, serverFor } from "./host.mjs";
import { megabytesOf, PROGRAM, report, scratchFolder } from "./measure.mjs";
import { longestCallDuring, peakOf, serveIn } from "./served.mjs";

const HOSTILE = [process.execPath, join(root, "tests/servers/hostile.mjs")];
const TURNS = [
  "junk lines",
  "blank lines",
  "a batch of broken messages",
  "unasked responses",
  "a batch of a million",
  "an object of a million members",
  "100,000 tools",
  "700 new tools",
  "a million parameters",
  "70,000 parameters",
  "a deep schema",
  "a description of 1.7 MB",
  "a long description",
  "text in several disguises",
  "letters that unfold into 18",
  "words that look like tools",
  "claimed digests of doubling schemas",
  "a name of 20 MB",
  "fresh names",
  "a change with every list",
  "a result of 60 MB",
  "a result of 30 million escapes",
  "a result of 30 million values",
  "a result of 60 MB with 4 million escapes",
  "a result of 60 MB with 4 million values",
].map((turn) => ({ turn }));
/** Each just inside the budget, and far past it. */
const FLAWS = ["a byte-order mark", "a batch of one", "a quoted id", "bytes that are not UTF-8"].flatMap((turn) =>
  [4, 60].map((megabytes) => ({ turn, megabytes })),
);
/** The answer to a stateless client is written out again, with that client's own id. */
const RELABELLED = TURNS.filter(({ turn }) => turn.includes("60 MB")).map(({ turn }) => ({
  turn,
  client: "stateless",
}));

/** A folder in which all these servers are configured, with the same pin. @param {string[]} names @param {string[]} server */
function configured(names, [command = "", ...args]) {
  const folder = scratchFolder();
  const env = { ...process.env, DEFSEAL_HOME: folder, HOME: folder };
  execFileSync(process.execPath, [PROGRAM, "pin", "s", "--", command, ...args], { cwd: folder, env });
  const lock = JSON.parse(readFileSync(join(folder, "defseal.lock"), "utf8"));
  lock.servers = Object.fromEntries(names.map((name) => [name, lock.servers.s]));
  writeFileSync(join(folder, "defseal.lock"), JSON.stringify(lock, null, 2));
  const upstreams = names.map((name) => ({ name, transport: { type: "stdio", command, args } }));
  writeFileSync(join(folder, "defseal.yaml"), JSON.stringify({ upstreams }));
  return { folder, lock };
}

for (const misdeed of [...TURNS, ...FLAWS, ...RELABELLED]) {
  const served = await serveIn(configured(["honest", "hostile"], HOSTILE).folder);
  const [honest, hostile] = [await served.session("honest"), await served.session("hostile", "client" in misdeed)];
  const call = () => honest("tools/call", { name: "a" });
  const quiet = await longestCallDuring(call, () => sleep(300));
  const longest = await longestCallDuring(call, async () => {
    await hostile("tools/call", { name: "a", arguments: misdeed });
    await hostile("tools/list");
    await hostile("tools/call", { name: "b" });
  });
  const figures = `${longest.toFixed(0)} ms, ${(longest / quiet).toFixed(0)}× the longest before; ${peakOf(served.child).toFixed(0)} MB`;
  const name = Object.entries(misdeed).map(([key, value]) => (key === "turn" ? value : `${key}: ${value}`));
  report(`${name.join(", ")}: ${figures}`, { met: longest <= 500, target: "500 ms" });
  await served.close();
}

{
  const served = await serveIn(configured(["honest", "hostile"], HOSTILE).folder);
  const hostile = await served.session("hostile");
  await hostile("tools/call", { name: "a", arguments: { turn: "fresh names" } });
  const memory = [];
  for (let lists = 1; lists <= 150; lists++) {
    await hostile("tools/list");
    if (lists % 50 === 0) memory.push(megabytesOf(served.child));
  }
  const growth = (memory[2] ?? 0) - (memory[0] ?? 0);
  report(`1 MB of fresh names in each list, at every 50: ${memory.map((size) => size.toFixed(0)).join(", ")} MB`, {
    met: growth < 30,
    target: "flat",
  });
  await served.close();
}

const { tools } = JSON.parse(readFileSync(join(common, "tools.json"), "utf8"));
const thirty = tools
  .toSorted((/** @type {{ name: string }} */ tool) => (tool.name === CALL.name ? -1 : 0))
  .slice(0, 30);
writeFileSync(join(common, "thirty.json"), JSON.stringify({ tools: thirty }));
for (const count of [100, 200]) {
  const { folder, lock } = configured(
    Array.from({ length: count }, (_, index) => `s${index}`),
    serverFor(join(common, "thirty.json")),
  );
  delete lock.servers.s1;
  writeFileSync(join(folder, "next.lock"), JSON.stringify(lock, null, 2));
  const started = performance.now();
  const served = await serveIn(folder);
  const seconds = (performance.now() - started) / 1000;
  const session = await served.session("s0");
  const call = () => session("tools/call", CALL);
  await call();
  const longest = await longestCallDuring(call, () => {
    renameSync(join(folder, "next.lock"), join(folder, "defseal.lock"));
    return sleep(3000);
  });
  const peak = peakOf(served.child);
  const figures = `starts in ${seconds.toFixed(1)} s; ${peak.toFixed(0)} MB; a reload holds a call for ${longest.toFixed(0)} ms`;
  report(`${count} servers of 30 tools: ${figures}`, {
    met: peak <= 2 * count && longest <= 250,
    target: `${2 * count} MB, 250 ms`,
  });
  await served.close();
}
