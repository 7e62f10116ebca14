import type { ServerResponse } from "node:http";

/** Answers with an HTTP status, and a JSON-RPC error that says why. */
export function refuse(
  response: ServerResponse,
  status: number,
  message: string,
  headers: Record<string, string> = {},
): void {
  const body = JSON.stringify({ jsonrpc: "2.0", id: null, error: { code: -32000, message: `defseal: ${message}` } });
  response.writeHead(status, { "Content-Type": "application/json", ...headers }).end(body);
}
