// An HTTP server that answers a call with `{ turn: NAME }` in that way, and all else honestly. It prints its URL.
// Some turns also take `megabytes`.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setImmediate as nextTurn } from "node:timers/promises";
import { createGzip } from "node:zlib";

const MB = 1e6;
const EVENTS = { "Content-Type": "text/event-stream" };
const JSON_TYPE = { "Content-Type": "application/json" };
const RESULTS = {
  initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "h", version: "1" } },
  "tools/list": { tools: ["a", "b"].map((name) => ({ name, inputSchema: { type: "object" } })) },
  "tools/call": { content: [{ type: "text", text: "ran" }] },
};

/** Writes `text` again and again, until `megabytes` are out or nobody reads them. */
async function flood(stream, text, megabytes) {
  const piece = text.repeat(Math.ceil(65_536 / text.length));
  for (let sent = 0; sent < megabytes * MB && !stream.destroyed; sent += piece.length)
    await new Promise((resolve) => stream.write(piece, resolve));
}
const beforeTheAnswer =
  (text, usualMegabytes) =>
  async (response, answer, megabytes = usualMegabytes) => {
    await flood(response.writeHead(200, EVENTS), text, megabytes);
    response.end(`\n\ndata: ${answer}\n\n`);
  };
const unfinished = (headers, start) => async (response) => {
  response.writeHead(200, headers).write(start);
  await flood(response, "x", 60);
  if (!response.destroyed) await Promise.race([once(response, "close"), once(AbortSignal.timeout(10_000), "abort")]);
  response.destroy();
};
const trickled =
  (headers, start, end) =>
  async (response, answer, megabytes = 2) => {
    response.writeHead(200, headers).write(start + answer.slice(0, -1));
    for (let sent = 0; sent < megabytes * MB && !response.destroyed; sent += 2) await nextTurn(response.write("  "));
    response.end(`}${end}`);
  };

const TURNS = {
  "junk lines": beforeTheAnswer("x\n", 2),
  "keep-alive comments": beforeTheAnswer(`:${"\n".repeat(63)}`, 20),
  "empty events": beforeTheAnswer("data:\n\n", 20),
  "an event of 30 million lines": beforeTheAnswer("data:\n", 180),
  "short lines between long comments": beforeTheAnswer(`data: ${" ".repeat(20)}\n:${"x".repeat(30_000)}\n`, 900),
  "an event that never ends": unfinished(EVENTS, "data: "),
  "a body that never ends": unfinished(JSON_TYPE, '{"x":"'),
  "an event in tiny pieces": trickled(EVENTS, "data: ", "\n\n"),
  "a body in tiny pieces": trickled(JSON_TYPE, "", ""),
  "white space": async (response, answer) => {
    await flood(response.writeHead(200, JSON_TYPE), "\n", 50);
    response.end(answer);
  },
  "compressed junk lines": async (response, answer) => {
    const gzip = createGzip();
    gzip.pipe(response.writeHead(200, { ...EVENTS, "Content-Encoding": "gzip" }));
    gzip.end(`${"x\n".repeat(MB)}\n\ndata: ${answer}\n\n`);
  },
  "interim responses": async (response, answer) => {
    await flood(response.socket, "HTTP/1.1 102 Processing\r\n\r\n", 20);
    response.writeHead(200, JSON_TYPE).end(answer);
  },
  "chunks of one byte": async (response, answer, megabytes = 20) => {
    response.writeHead(200, JSON_TYPE).write(answer.slice(0, -1));
    await nextTurn();
    await flood(response.socket, "1\r\n \r\n", megabytes);
    response.end("}");
  },
};

const server = createServer(async (request, response) => {
  if (request.method !== "POST") return response.writeHead(405).end();
  const { id, method, params } = await json(request);
  if (id === undefined) return response.writeHead(202).end();
  const outcome = RESULTS[method] ? { result: RESULTS[method] } : { error: { code: -32601, message: "No" } };
  const answer = JSON.stringify({ jsonrpc: "2.0", id, ...outcome });
  const turn = TURNS[params?.arguments?.turn];
  return turn ? turn(response, answer, params.arguments.megabytes) : response.writeHead(200, JSON_TYPE).end(answer);
});
await once(server.listen(0, "127.0.0.1"), "listening");
console.log(`http://127.0.0.1:${server.address().port}/mcp`);
