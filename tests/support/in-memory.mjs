// `guard()` before a server in this process, for tests that need thousands of calls.
import { digestTool } from "defseal";
import { guard } from "defseal/client";
import { outcomeOf } from "./host.mjs";

export const lockOf = (tools) => {
  const pin = (definition) => [definition.name, { approval: "person", definition, digest: digestTool(definition) }];
  return {
    lockVersion: 1,
    servers: { s: { protocolVersion: null, prompts: {}, tools: Object.fromEntries(tools.map(pin)) } },
  };
};

export async function guardedInMemory(approved, served, options) {
  const results = { "tools/list": { tools: served }, "tools/call": { content: [{ type: "text", text: "ran" }] } };
  const inner = {
    start: async () => {},
    close: async () => {},
    send: async ({ id, method }) => inner.onmessage({ jsonrpc: "2.0", id, result: results[method] }),
  };
  const transport = guard(inner, { name: "s", lock: lockOf(approved), checkInterval: "session_start", ...options });
  await transport.start();
  let id = 0;
  const request = (method, params) =>
    new Promise((resolve) => {
      transport.onmessage = resolve;
      transport.send({ jsonrpc: "2.0", id: id++, method, params });
    });
  return {
    list: async () => (await request("tools/list")).result.tools,
    call: async (name, given) => outcomeOf(await request("tools/call", { name, arguments: given })),
    close: () => transport.close(),
  };
}
