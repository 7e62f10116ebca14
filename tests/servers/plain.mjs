// What a server with one tool, `work`, and no quirk answers. The quirky servers each bend one part of it.
export const WORK = { name: "work", description: "Does work.", inputSchema: { type: "object" } };
export const saying = (text) => ({ content: [{ type: "text", text }] });
export const greeting = (capabilities) => ({
  protocolVersion: "2025-06-18",
  capabilities: { tools: { listChanged: true }, ...capabilities },
  serverInfo: { name: "quirky", version: "1" },
});

export const isRequest = ({ id, method }) => id !== undefined && method !== undefined;

/** The response to a request, as text. `results` replaces the usual ones, by method. */
export function answerTo({ id, method }, results) {
  const result = { initialize: greeting(), "tools/list": { tools: [WORK] }, "tools/call": saying("ran"), ...results }[
    method
  ];
  const error = result ? undefined : { code: -32601, message: "Method not found" };
  return JSON.stringify({ jsonrpc: "2.0", id, result, error });
}
