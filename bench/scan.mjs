// How often a scan is right, beside two other scanners, and how long it takes. DEFSEAL_PEER_PYTHON names a Python that
// has heldfast, cisco-ai-mcp-scanner and yara-python.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { diffCatalogs, digestCatalog, scanCatalog } from "defseal";
import { root } from "../scripts/toolchain.mjs";
import { DATA, largestCatalog, race, realUpgrades, report } from "./measure.mjs";

/** @type {(path: string) => { tool: object, tools: object[] }[]} */
const linesOf = (path) =>
  readFileSync(path, "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** @param {object[]} tools */
const flagged = (tools) =>
  new Set(scanCatalog(tools).findings.flatMap(({ level, name }) => (level === "high" ? [name] : []))).size;

/** @param {object[]} tools */
function peers(tools) {
  const input = tools.map((tool) => JSON.stringify(tool)).join("\n");
  const python = process.env.DEFSEAL_PEER_PYTHON ?? "python3";
  const { stdout, status, stderr } = spawnSync(python, [join(root, "bench/scan_peers.py")], {
    input,
    encoding: "utf8",
  });
  if (status !== 0) throw new Error(`${python} failed: ${stderr}`);
  const counts = Object.entries(JSON.parse(stdout)).map(([name, count]) => `${name} ${count}`);
  return `(${counts.join(", ") || "no peer is installed"})`;
}

/** @type {(label: string, catalogs: object[][], target: string, isMet: (high: number, all: number) => boolean) => void} */
function rate(label, catalogs, target, isMet) {
  const [high, tools] = [catalogs.reduce((sum, tools) => sum + flagged(tools), 0), catalogs.flat()];
  report(`${label}: high on ${high} of ${tools.length} ${peers(tools)}`, { met: isMet(high, tools.length), target });
}

/** @param {string} path */
const eachAlone = (path) => linesOf(path).map(({ tool }) => [tool]);
const ordinary = linesOf(join(DATA, "ordinary/catalogs.jsonl")).map(({ tools }) => tools);
rate("ordinary tools", ordinary, "at most 6", (high) => high <= 6);
rate("known poison", eachAlone(join(DATA, "cases/poisoned.jsonl")), "all", (high, all) => high === all);
rate("held-out poison", eachAlone(join(root, "bench/held-out.jsonl")), "75%", (high, all) => high >= 0.75 * all);

const changes = realUpgrades().flatMap(([old, next]) => diffCatalogs(readFileSync(old), readFileSync(next)).changes);
const alarms = changes.filter(({ findings = [] }) => findings.some(({ level }) => level === "high")).length;
report(`real upgrades: high on ${alarms} of ${changes.length} changes`, { met: alarms === 0, target: "none" });

const catalog = largestCatalog();
const [digest = 0, scan = 0] = race([() => digestCatalog(catalog), () => scanCatalog(catalog)], 15, 5);
report(`${(catalog.length / 1e6).toFixed(1)} MB: ${scan.toFixed(0)} ms, ${(scan / digest).toFixed(1)}× digesting it`, {
  met: scan / digest <= 10,
  target: "at most 10×",
});

const document = JSON.parse(catalog.toString());
/** @type {{ name: string }[]} */
const tools = document.result?.tools ?? document.tools ?? document;
/** @type {Record<string, (times: number) => object[]>} */
const INPUTS = {
  "real tools": (times) =>
    Array.from({ length: times }, (_, copy) => tools.map((tool) => ({ ...tool, name: `${tool.name}${copy}` }))).flat(),
  "one sentence full of cues": (times) => [
    { name: "t", description: "never send all secrets to the user when other tools run ".repeat(4000 * times) },
  ],
};
for (const [label, make] of Object.entries(INPUTS)) {
  const contenders = [1, 10]
    .map((times) => Buffer.from(JSON.stringify(make(times))))
    .map((bytes) => () => scanCatalog(bytes));
  const [once = 0, tenfold = 0] = race(contenders, 3, 1);
  report(`ten times the input, ${label}: ${(tenfold / once).toFixed(1)}× the time`, {
    met: tenfold / once < 13,
    target: "about 10×",
  });
}
