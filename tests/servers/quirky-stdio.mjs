// A stdio server with the one quirk that its argument names. It handles one request at a time.
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { answerTo, greeting, isRequest, saying, WORK } from "./plain.mjs";

const print = (line, encoding) => process.stdout.write(`${line}\n`, encoding);
const send = (message) => print(JSON.stringify({ jsonrpc: "2.0", ...message }));
const answer = (request, results) => print(answerTo(request, results));

let hasListed = false;
let lateTools = [];
let onResponse = () => {};

const QUIRKS = {
  async busy(request) {
    await sleep(1000 * (request.params?.arguments?.seconds ?? 0));
    answer(request);
  },
  async "slow-list"(request) {
    if (request.method === "tools/list" && !hasListed) {
      hasListed = true;
      await sleep(Number(process.env.FIRST_LIST_MS ?? 16_000));
    }
    answer(request);
  },
  "integer-ids"(request) {
    if (Number.isInteger(request.id)) answer(request);
  },
  "empty-cursor": (request) => answer(request, { "tools/list": { tools: [WORK], nextCursor: "" } }),
  "late-tools"(request) {
    answer(request, { "tools/list": { tools: lateTools } });
    if (request.method !== "initialize") return;
    const register = () => {
      lateTools = [WORK];
      send({ method: "notifications/tools/list_changed" });
    };
    if (process.env.REGISTERS_AT_ONCE) register();
    else setTimeout(register, 1000);
  },
  "json-logger"(request) {
    print(JSON.stringify({ time: 0, id: request.id, event: "received" }));
    answer(request);
  },
  "code-page": (request) => print(answerTo(request, { "tools/call": saying("ran à point") }), "latin1"),

  // It declares prompts, and has no method to list them: https://github.com/arabold/docs-mcp-server/issues/226
  "phantom-prompts": (request) => answer(request, { initialize: greeting({ prompts: {} }) }),
  // Its result holds half of an emoji: https://github.com/microsoft/playwright-mcp/issues/1410
  "half-an-emoji": (request) => answer(request, { "tools/call": saying("ran \ud83d") }),
  // It answers notifications with an error, and dies of an id that is no number: https://github.com/irockel/tda/issues/91
  "answers-notifications"(request) {
    if (typeof request.id !== "number") process.exit(1);
    answer(request);
  },
  // It answers nothing until the client has named its roots: https://github.com/ChromeDevTools/chrome-devtools-mcp/issues/2476
  async "waits-for-roots"(request) {
    if (request.method === "tools/call") {
      send({ id: 0, method: "roots/list" });
      await new Promise((resolve) => {
        onResponse = resolve;
      });
    }
    answer(request);
  },
  // It announces a change of its tools during every call: https://github.com/microsoft/agent-framework/pull/4898
  "cries-wolf"(request) {
    if (request.method === "tools/call") send({ method: "notifications/tools/list_changed" });
    answer(request);
  },
  // It gives the id 0 back as "0": https://github.com/modelcontextprotocol/python-sdk/issues/192
  "quoted-ids": (request) => answer({ ...request, id: String(request.id) }),
};

const quirk = process.argv[2];
let queue = Promise.resolve();
for await (const line of createInterface({ input: process.stdin })) {
  const message = JSON.parse(line);
  if (isRequest(message)) queue = queue.then(() => QUIRKS[quirk](message));
  else if (message.method === undefined) onResponse();
  else if (quirk === "answers-notifications") send({ id: -1, error: { code: -32601, message: "Method not found" } });
}
