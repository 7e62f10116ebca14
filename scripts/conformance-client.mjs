// The client that the official conformance suite starts, with a scenario's URL as its argument. It plays a person and
// their host: the host talks to `defseal run` over stdio, and the person runs `defseal login` when told to. All HTTP,
// apart from the browser's, is defseal's. It prints "finished" or "stopped: REASON".
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { root } from "./toolchain.mjs";

/** @typedef {import("@modelcontextprotocol/client").Client} Client */

const PROGRAM = join(root, "dist/bin.js");
/** How often the person signs in before giving up. */
const MAX_LOGINS = 2;
const url = process.argv[2] ?? "";
const { MCP_CONFORMANCE_SCENARIO: scenario = "", MCP_CONFORMANCE_PROTOCOL_VERSION: revision = "" } = process.env;
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const cwd = mkdtempSync(join(homedir(), "client-"));
const env = { HOME: cwd, DEFSEAL_HOME: cwd };

/** The suite starts every scenario at once, and some of them measure time. */
async function waitForTurn() {
  const turn = join(homedir(), "turn");
  while (mkdirSync(turn, { recursive: true }) === undefined) await sleep(200);
  process.on("exit", () => rmSync(turn, { recursive: true }));
}

/** What the service would have told the person about their client. */
function clientFlags() {
  const flags = context.client_id ? ["--client-id", context.client_id] : [];
  if (context.issuer) flags.push("--issuer", context.issuer);
  if (scenario.startsWith("auth/client-credentials")) flags.push("--client-credentials");
  if (scenario === "auth/basic-cimd")
    flags.push("--client-metadata-url", "https://conformance-test.local/client-metadata.json");
  if (context.private_key_pem) {
    writeFileSync(join(cwd, "key.pem"), context.private_key_pem);
    flags.push("--client-key", "key.pem");
  }
  return flags;
}

async function login() {
  const args = [PROGRAM, "login", "s", "--url", url, "--no-open", "--timeout", "20", ...clientFlags()];
  const child = spawn(process.execPath, args, { cwd, env: { ...env, DEFSEAL_CLIENT_SECRET: context.client_secret } });
  const closed = once(child, "close");
  let lastLine = "";
  for await (lastLine of createInterface(child.stderr)) {
    console.error(lastLine);
    if (lastLine.startsWith("http")) await fetch(lastLine);
  }
  if ((await closed)[0] !== 0) throw new Error(lastLine);
}

/**
 * @param {Client} client
 * @param {string} name
 * @param {Record<string, unknown>} given
 */
async function call(client, name, given) {
  const result = await client.callTool({ name, arguments: given }).catch((error) => {
    // This tool's result is malformed on purpose. The SDK rejects it with or without a gateway.
    if (name !== "test_mrtr_no_result_type" || !/missing required resultType/.test(error.message)) throw error;
  });
  if (result?._meta?.["defseal/blocked"]) throw new Error(JSON.stringify(result.content));
}

/**
 * Uses everything that the server offers.
 * @param {Client} client
 */
async function use(client) {
  const offers = client.getServerCapabilities() ?? {};
  const { tools } = offers.tools ? await client.listTools() : { tools: [] };
  /** @type {Record<string, Record<string, unknown>>} */
  const argumentsOf = {
    add_numbers: { a: 2, b: 3 },
    json_schema_echo: { schema: tools.find(({ name }) => name === "json_schema_2020_12_tool")?.inputSchema },
  };
  // These two serve a tool only for its schema.
  const uncalled = scenario.startsWith("json-schema") ? tools.filter(({ name }) => !(name in argumentsOf)) : [];
  const calls = tools
    .filter((tool) => !uncalled.includes(tool))
    .map(({ name }) => ({ name, arguments: argumentsOf[name] ?? {} }));
  for (const planned of context.toolCalls ?? calls) await call(client, planned.name, planned.arguments);
  if (offers.resources)
    for (const { uri } of (await client.listResources()).resources) await client.readResource({ uri });
  if (offers.prompts) for (const { name } of (await client.listPrompts()).prompts) await client.getPrompt({ name });
}

/** @param {(text: string) => void} hear is given what the gateway writes for a person */
async function host(hear) {
  const { Client } = await import("@modelcontextprotocol/client");
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
  const client = new Client(
    { name: "conformance-host", version: "1" },
    {
      capabilities: { elicitation: { form: { applyDefaults: true } }, sampling: {}, roots: {} },
      versionNegotiation: { mode: revision < "2026" ? "legacy" : { pin: revision } },
    },
  );
  client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: {} }));
  const args = [PROGRAM, "run", "s", "--url", url];
  const transport = new StdioClientTransport({ command: process.execPath, args, cwd, env, stderr: "pipe" });
  transport.stderr?.on("data", (text) => hear(String(text)));
  try {
    await client.connect(transport);
    await use(client);
  } finally {
    await client.close();
  }
}

async function play() {
  const needsLogin = scenario.startsWith("auth/");
  for (let logins = 1; ; logins++) {
    if (needsLogin) await login();
    let told = "";
    try {
      return await host((text) => {
        told += text;
      });
    } catch (error) {
      // The SDK drops both the error and the stderr of a refused `server/discover`, so the person asks `status`.
      told += `${error}\n${spawnSync(process.execPath, [PROGRAM, "status"], { cwd, env }).stdout}`;
      const isAskedToLogin = needsLogin && told.includes("defseal login s`");
      if (!isAskedToLogin || logins === MAX_LOGINS) throw new Error(told.replaceAll("\n", " "));
    } finally {
      console.error(told);
    }
  }
}

await waitForTurn();
try {
  await play();
  console.log("finished");
} catch (error) {
  console.log(`stopped: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 1;
}
