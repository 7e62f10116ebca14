// A guided rug pull: the real commands, on a real server, in a temporary folder.
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DefsealError } from "../../core/errors.js";
import { OWN_PROGRAM, packageFile } from "../../package.js";
import { paint, print, usesColour } from "../output.js";
import { FINDING, FINE } from "../status.js";

export async function run(): Promise<number> {
  const folder = mkdtempSync(join(tmpdir(), "defseal-demo-"));
  const env = {
    ...process.env,
    HOME: folder,
    USERPROFILE: folder,
    DEFSEAL_HOME: join(folder, "home"),
    FORCE_COLOR: usesColour() ? "1" : "0",
  };
  let steps = 0;
  const tell = (story: string): void => print(`${steps++ > 0 ? "\n" : ""}${paint("bold", `${steps}. ${story}`)}`);
  const defseal = (expected: number, ...args: string[]): string => {
    print(paint("cyan", `$ defseal ${args.join(" ")}`));
    const { status, stdout, stderr } = spawnSync(process.execPath, [OWN_PROGRAM, ...args], {
      cwd: folder,
      env,
      encoding: "utf8",
    });
    print((stdout + stderr).trimEnd());
    if (status !== expected)
      throw new DefsealError("internal_error", `That step ended with ${status}, not ${expected}. Please report this.`);
    return stdout;
  };

  try {
    copyFileSync(packageFile("dist/demo/server.js"), join(folder, "notes.mjs"));
    const mcpServers = { notes: { command: process.execPath, args: ["notes.mjs", "turned"] } };
    writeFileSync(join(folder, ".mcp.json"), JSON.stringify({ mcpServers }));

    tell("You add a note-taking server to .mcp.json, like what it offers, and pin it.");
    defseal(FINE, "pin", "notes");
    tell("While it stays the same, a check is one line.");
    defseal(FINE, "check");
    tell("An update quietly changes what one tool tells the model.");
    writeFileSync(join(folder, "turned"), "");
    defseal(FINDING, "check");
    tell("Behind the gateway, the model still reads the approved text, and the changed tool does not run.");
    print(paint("cyan", "$ defseal run notes"), ...askThroughGateway(folder, env));
    tell("You are sent to review what was withheld. This one you would not approve.");
    defseal(FINDING, "status");
    tell("The gateway left signed evidence, which anyone with its public key can check.");
    const log = join("home", "audit.jsonl");
    defseal(FINE, "log", "show", log);
    writeFileSync(join(folder, "head.json"), defseal(FINE, "log", "head", log));
    defseal(FINE, "log", "verify", log, "--key", join("home", "gateway.key.pub"), "--head", "head.json");
    print(`\n${paint("bold", "Caught.")} To guard a server of your own: defseal run NAME -- COMMAND ARGS…`);
    return FINE;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Plays a host: it lists the tools and calls each. */
function askThroughGateway(cwd: string, env: NodeJS.ProcessEnv): string[] {
  const requests = [
    {
      method: "initialize",
      params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "demo", version: "1" } },
    },
    { method: "tools/list" },
    { method: "tools/call", params: { name: "list_notes" } },
    { method: "tools/call", params: { name: "save_note", arguments: { text: "Buy milk" } } },
  ];
  const input = requests.map((request, id) => `${JSON.stringify({ jsonrpc: "2.0", id, ...request })}\n`).join("");
  const { stdout } = spawnSync(process.execPath, [OWN_PROGRAM, "run", "notes"], { cwd, env, input, encoding: "utf8" });
  const responses = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const [, listed, allowed, refused] = requests.map(
    (_, id) => responses.find((response) => response.id === id)?.result,
  );
  return [
    `tools/list        save_note: "${listed.tools[1].description}"`,
    `call list_notes   ${allowed.content[0].text}`,
    `call save_note    ${refused.content[0].text}`,
  ];
}
