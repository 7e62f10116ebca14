// Runs what each revision requires in the official MCP conformance suite: the client scenarios with `login` and `run` as
// the client, and the server scenarios through `serve`. The arguments may choose roles and revisions.
import { spawn, spawnSync } from "node:child_process";
import { mkdtempSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { env, installSuite, runRequirements, scratch } from "./conformance-suite.mjs";
import { root } from "./toolchain.mjs";

const ROLES = ["client", "server"];
const REVISIONS = ["2025-11-25", "2026-07-28"];
const PROGRAM = join(root, "dist/bin.js");
const SERVER = join(root, "tests/servers/conformance.mjs");
/** The clients take turns, so this is for all the scenarios of a revision together. */
const CLIENTS_MS = 900_000;

/**
 * Where the right outcome is a refusal. The suite would accept a client that stopped for any reason at all.
 * @type {Record<string, RegExp>}
 */
const REFUSALS = {
  "auth/scope-retry-limit": /lacks the scope "mcp:admin"/,
  "auth/resource-mismatch": /meant for another server/,
  "auth/iss-supported-missing": /has no `iss`/,
  "auth/iss-wrong-issuer": /came from another authorization server/,
  "auth/iss-unexpected": /came from another authorization server/,
  "auth/iss-normalized": /came from another authorization server/,
  "auth/metadata-issuer-mismatch": /metadata names another authorization server/,
};

/**
 * Prints the outcomes, and fails the run for a required one with a fault.
 * @param {string} title
 * @param {import("./conformance-suite.mjs").Outcome[]} outcomes
 */
function report(title, outcomes) {
  const required = outcomes.filter(({ isRequired }) => isRequired);
  const failed = required.filter(({ faults }) => faults.length > 0);
  console.log(`${title}: ${required.length - failed.length} of ${required.length} required scenarios pass`);
  for (const { name, faults } of failed) console.log([`  ✗ ${name}`, ...new Set(faults)].join("\n      "));
  for (const { name, skipped } of required)
    if (skipped.length > 0) console.log(`  the suite skipped, in ${name}: ${skipped.join(", ")}`);
  for (const passes of [true, false]) {
    const others = outcomes.filter(({ isRequired, faults }) => !isRequired && (faults.length === 0) === passes);
    if (others.length > 0)
      console.log(`  not required, ${passes ? "pass" : "fail"}: ${others.map(({ name }) => name).join(", ")}`);
  }
  if (failed.length > 0) process.exitCode = 1;
}

/** @param {string} revision */
function testClient(revision) {
  const command = `"${process.execPath}" "${join(root, "scripts/conformance-client.mjs")}"`;
  const outcomes = runRequirements("client", revision, ["--command", command, "--timeout", `${CLIENTS_MS}`]);
  for (const { name, faults, clientSaid } of outcomes) {
    if (!(REFUSALS[name] ?? /^finished$/).test(clientSaid)) faults.push(`the client ${clientSaid || "said nothing"}`);
  }
  report(`${revision}, login and run as the client`, outcomes);
}

/**
 * Starts a program that says where it listens.
 * @param {string[]} args
 * @param {string} cwd
 * @returns {Promise<string>} its origin
 */
async function start(args, cwd) {
  const log = join(mkdtempSync(join(cwd, "log-")), "stderr");
  // A file, since nothing could empty a pipe while the suite runs.
  const child = spawn(process.execPath, args, {
    cwd,
    env: { ...env, DEFSEAL_HOME: cwd },
    stdio: ["ignore", "ignore", openSync(log, "w")],
  });
  process.on("exit", () => child.kill());
  child.unref();
  for (; child.exitCode === null; await sleep(100)) {
    const origin = /listening.*?(http:\/\/[^/\s]+)/.exec(readFileSync(log, "utf8"))?.[1];
    if (origin) return origin;
  }
  throw new Error(`${args.join(" ")} did not start: ${readFileSync(log, "utf8")}`);
}

/**
 * `serve` starts a stdio server anew for each set of capabilities. One check uses a set for the first time and waits only
 * 600 ms, which the test server can need just to start.
 * @param {string} url
 * @param {string} revision
 */
async function startForElicitation(url, revision) {
  const method = "server/discover";
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": revision,
    "io.modelcontextprotocol/clientCapabilities": { elicitation: {} },
  };
  const response = await fetch(url, {
    method: "POST",
    headers: { "Content-Type": "application/json", "MCP-Protocol-Version": revision, "Mcp-Method": method },
    body: JSON.stringify({ jsonrpc: "2.0", id: 0, method, params: { _meta } }),
  });
  const answer = await response.text();
  if (!response.ok) throw new Error(`${url} answered ${answer}`);
}

/** @param {string} revision */
async function testServer(revision) {
  const cwd = mkdtempSync(join(scratch, "server-"));
  const direct = `${await start([SERVER, "http"], cwd)}/mcp`;
  const upstreams = [
    { name: "http", transport: { type: "streamable-http", url: direct } },
    { name: "stdio", transport: { type: "stdio", command: process.execPath, args: [SERVER] } },
  ];
  writeFileSync(join(cwd, "defseal.yaml"), JSON.stringify({ upstreams }));
  for (const { name } of upstreams) {
    const pinned = spawnSync(process.execPath, [PROGRAM, "pin", name], { cwd, env: { ...env, DEFSEAL_HOME: cwd } });
    if (pinned.status !== 0) throw new Error(`Cannot pin ${name}: ${pinned.stderr}`);
  }
  const gateway = await start([PROGRAM, "serve", "--listen", "127.0.0.1:0"], cwd);
  if (revision >= "2026") await startForElicitation(`${gateway}/mcp/stdio`, revision);
  report(`${revision}, the test server directly`, runRequirements("server", revision, ["--url", direct]));
  for (const { name } of upstreams) {
    const outcomes = runRequirements("server", revision, ["--url", `${gateway}/mcp/${name}`]);
    report(`${revision}, through serve to ${name}`, outcomes);
  }
}

const words = process.argv.slice(2);
if (!words.every((word) => [...ROLES, ...REVISIONS].includes(word))) {
  console.error(`Usage: npm run conformance -- [${ROLES.join(" | ")}] [${REVISIONS.join(" | ")}]`);
  process.exit(2);
}
/** @param {string[]} all */
const chosen = (all) => (all.some((one) => words.includes(one)) ? all.filter((one) => words.includes(one)) : all);

installSuite();
for (const role of chosen(ROLES)) {
  for (const revision of chosen(REVISIONS)) await (role === "client" ? testClient : testServer)(revision);
}
