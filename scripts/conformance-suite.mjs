// Installs the official MCP conformance suite in a scratch folder, runs it, and reads its results.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { parse } from "yaml";
import { run } from "./toolchain.mjs";

const SUITE = "@modelcontextprotocol/conformance";
const SUITE_VERSION = "0.2.0-alpha.12";
const SUITE_NODE = 22;

export const scratch = mkdtempSync(join(tmpdir(), "defseal-conformance-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
const home = join(scratch, "home");
mkdirSync(home);
/** For all that is started, so that nothing reads or writes the user's own files. Every server is on this machine. */
export const env = { ...process.env, HOME: home, USERPROFILE: home, DEFSEAL_HOME: home, NO_PROXY: "*", no_proxy: "*" };

const suite = join(scratch, "node_modules", SUITE);
/** Only the suite runs on this one. defseal runs on the Node that started the script. */
const suiteNode = process.env.CONFORMANCE_NODE || process.execPath;

export function installSuite() {
  const { stdout } = spawnSync(suiteNode, ["--print", "process.versions.node"], { encoding: "utf8" });
  if (!(Number.parseInt(stdout, 10) >= SUITE_NODE)) {
    console.error(
      `The suite needs Node ${SUITE_NODE} or later, and ${suiteNode} is not one. Name one in CONFORMANCE_NODE.`,
    );
    process.exit(2);
  }
  const flags = ["--no-audit", "--no-fund", "--loglevel=error", "--ignore-scripts"];
  run("npm", ["install", ...flags, "--prefix", scratch, `${SUITE}@${SUITE_VERSION}`], { quiet: true });
}

/**
 * @typedef {object} Outcome
 * @property {string} name
 * @property {boolean} isRequired
 * @property {string[]} faults each check that failed or warned
 * @property {string[]} skipped the checks that the suite did not apply
 * @property {string} clientSaid
 */

/**
 * Runs what a revision requires of a client or a server, and the scenarios that it only reports.
 * @param {"client" | "server"} role
 * @param {string} revision
 * @param {string[]} args
 * @returns {Outcome[]}
 */
export function runRequirements(role, revision, args) {
  const output = mkdtempSync(join(scratch, "results-"));
  const command = [join(suite, "dist/index.js"), role, "--requirements", revision, "--output-dir", output, ...args];
  const { error, stderr } = spawnSync(suiteNode, command, { cwd: scratch, env, maxBuffer: 2 ** 28, encoding: "utf8" });
  const files = readdirSync(output, { recursive: true, encoding: "utf8" }).filter((file) =>
    file.endsWith("checks.json"),
  );
  if (files.length === 0) throw new Error(`The suite ran nothing: ${error ?? stderr}`);

  /** @type {string[]} */
  const required = parse(readFileSync(join(suite, `requirements/${revision}.yaml`), "utf8"))[role];
  const outcomes = files.sort().map((file) => {
    const folder = dirname(file);
    const name = folder.replaceAll("\\", "/").replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, "");
    /** @type {{ id: string, name: string, status: string, description: string, errorMessage?: string }[]} */
    const checks = JSON.parse(readFileSync(join(output, file), "utf8"));
    const faults = checks
      .filter(({ status }) => status === "FAILURE" || status === "WARNING")
      .map(({ id, status, description, errorMessage }) => `${status} ${id}: ${errorMessage ?? description}`);
    if (!checks.some(({ status }) => status === "SUCCESS")) faults.push("no check passed");
    const skipped = checks.filter(({ status }) => status === "SKIPPED").map(({ name }) => name);
    const clientSaid = role === "client" ? readFileSync(join(output, folder, "stdout.txt"), "utf8").trim() : "";
    return { name, isRequired: required.includes(name), faults, skipped, clientSaid };
  });
  const missing = required.filter((name) => !outcomes.some((outcome) => outcome.name === name));
  return [
    ...outcomes,
    ...missing.map((name) => ({ name, isRequired: true, faults: ["did not run"], skipped: [], clientSaid: "" })),
  ];
}
