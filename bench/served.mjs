// `defseal serve` under a cap on memory, with plain HTTP sessions to it, and a probe that times one server's calls.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { PROGRAM } from "./measure.mjs";

/**
 * Arguments for `sh` that start Node with 1 GB and five minutes of processor time. V8 reserves far more addresses than
 * it uses, so the cap on memory is on data.
 */
export const CAPPED = ["-c", 'ulimit -d 1000000; ulimit -t 300; exec "$@"', "sh", process.execPath];

const STATELESS = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {},
};

/** On Linux. @param {import("node:child_process").ChildProcess} child */
export const peakOf = ({ pid }) =>
  (Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) * 1024) / 1e6;

/** @param {string} folder It has the `defseal.yaml`, and is the home too. */
export async function serveIn(folder) {
  const child = spawn("sh", [...CAPPED, PROGRAM, "serve", "--listen", "127.0.0.1:0"], {
    cwd: folder,
    env: { ...process.env, DEFSEAL_HOME: folder, HOME: folder },
  });
  const said = String(await once(child.stderr, "data"));
  const origin = /http:\/\/[^/]+/.exec(said)?.[0];
  if (!origin) throw new Error(said);
  child.stderr.resume();

  /** @param {string} name */
  async function session(name, isStateless = false) {
    const headers = { "Content-Type": "application/json" };
    let id = 0;
    /** Returns the start of the answer. @param {string} method @param {{ name?: string, [member: string]: unknown }} [given] */
    async function ask(method, given) {
      const params = isStateless ? { ...given, _meta: STATELESS } : given;
      const mirrored = { "MCP-Protocol-Version": "2026-07-28", "Mcp-Method": method, "Mcp-Name": given?.name ?? "" };
      if (isStateless) Object.assign(headers, mirrored);
      const sent = request(`${origin}/mcp/${name}`, { method: "POST", headers, timeout: 120_000 });
      sent.on("timeout", () => sent.destroy()).end(JSON.stringify({ jsonrpc: "2.0", id: id++, method, params }));
      const [response] = await once(sent, "response");
      if (method === "initialize") Object.assign(headers, { "Mcp-Session-Id": response.headers["mcp-session-id"] });
      let start = "";
      for await (const chunk of response) if (start.length < 2000) start += chunk.subarray(0, 2000);
      return start;
    }
    if (isStateless) return ask;
    await ask("initialize", {
      protocolVersion: "2025-11-25",
      capabilities: {},
      clientInfo: { name: "bench", version: "1" },
    });
    return ask;
  }
  return { child, session, close: () => Promise.all([once(child, "close"), child.kill()]) };
}

/**
 * The longest that one of back-to-back calls takes during `work`, in milliseconds.
 * @param {() => Promise<string>} call
 * @param {() => Promise<unknown>} work
 */
export async function longestCallDuring(call, work) {
  let [longest, isOver] = [0, false];
  const working = work().finally(() => {
    isOver = true;
  });
  while (!isOver) {
    const start = performance.now();
    const answer = await call();
    if (!answer.includes('"result"') || answer.includes("defseal/blocked")) throw new Error(answer);
    longest = Math.max(longest, performance.now() - start);
  }
  await working;
  return longest;
}
