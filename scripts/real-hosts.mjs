// `npm run hosts [NAME…]`: installs real host applications into a scratch folder, and runs tests/real-hosts/ on each.
// A host gets none of the user's variables or files, and no network but loopback.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { HOSTS } from "../tests/real-hosts/hosts/index.mjs";
import { root, run } from "./toolchain.mjs";

/** @typedef {import("../tests/real-hosts/hosts/index.mjs").RealHost} RealHost */

const NODE_NEEDED = 22;
const ONLY_LOOPBACK = ["-rn", "sh", "-c", 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', "sh"];

const names = process.argv.slice(2);
const unknown = names.filter((name) => !HOSTS.some((host) => host.name === name));
if (unknown.length > 0) {
  console.error(`Unknown host: ${unknown.join(", ")}. Choose from ${HOSTS.map(({ name }) => name).join(", ")}.`);
  process.exit(2);
}

const probe = spawnSync("unshare", [...ONLY_LOOPBACK, "true"], { encoding: "utf8" });
if (probe.status !== 0) {
  const reason = probe.error?.message ?? probe.stderr.trim();
  console.log(`SKIPPED: no host was run. They need a network namespace, made with Linux's unshare and ip: ${reason}`);
  process.exit(0);
}

const scratch = mkdtempSync(join(tmpdir(), "defseal-hosts-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
// Without a handler, Ctrl-C would end this process before it removes the hosts, which take over a gigabyte.
process.on("SIGINT", () => process.exit(130));
mkdirSync(join(scratch, "home"));

/**
 * Installs a package into a folder of its own, and returns the folder.
 * @param {string} name
 * @param {string[]} args
 */
function install(name, ...args) {
  const folder = join(scratch, name);
  run("npm", ["install", "--prefix", folder, "--no-audit", "--no-fund", "--loglevel=error", ...args], { quiet: true });
  return folder;
}

const node =
  Number.parseInt(process.versions.node, 10) >= NODE_NEEDED
    ? process.execPath
    : join(install("node", `node@${NODE_NEEDED}`), "node_modules/.bin/node");

/**
 * Runs Node in isolation, and says whether it succeeded.
 * @param {string[]} args
 */
function isolated(...args) {
  const variables = [`HOME=${join(scratch, "home")}`, `TMPDIR=${scratch}`, "PATH=/usr/bin:/bin"];
  const { status, signal } = spawnSync("unshare", [...ONLY_LOOPBACK, "env", "-i", ...variables, node, ...args], {
    cwd: scratch,
    stdio: ["ignore", 1, 2],
  });
  if (signal === "SIGINT") process.exit(130);
  return status === 0;
}

/** @param {RealHost} host */
function outcomeOf(host) {
  if (existsSync(host.machineSettings)) return `SKIPPED, since it would read this machine's ${host.machineSettings}`;
  // An install script may start the host, as opencode's does, so it is isolated too.
  const folder = install(host.name, "--ignore-scripts", `${host.package}@${host.version}`);
  const isReady = !host.postinstall || isolated(join(folder, "node_modules", host.package, host.postinstall));
  const scenario = join(root, "tests/real-hosts/scenario.mjs");
  return isReady && isolated("--test-reporter=spec", scenario, host.name, folder) ? "passed" : "FAILED";
}

const chosen = HOSTS.filter(({ name }) => names.length === 0 || names.includes(name));
const outcomes = chosen.map(outcomeOf);
console.log(chosen.map(({ name, version }, at) => `${name} ${version}: ${outcomes[at]}`).join("\n"));
process.exit(outcomes.includes("FAILED") ? 1 : 0);
