// HTTP servers with one quirk each. Each member makes a request handler.
import { randomUUID } from "node:crypto";
import { json as readJson } from "node:stream/consumers";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { answerTo, isRequest } from "./plain.mjs";

export const JSON_TYPE = { "Content-Type": "application/json" };
export const STREAM_TYPE = { "Content-Type": "text/event-stream" };

export const reply = (message, response, results) =>
  isRequest(message)
    ? response.writeHead(200, JSON_TYPE).end(answerTo(message, results))
    : response.writeHead(202).end();

/** A handler that gives `onPost` each posted message, and `onGet` each GET. */
export function handler(onPost, onGet) {
  return async (request, response) => {
    if (request.method === "POST") return onPost(await readJson(request), response, request);
    return request.method === "GET" && onGet ? onGet(response, request) : response.writeHead(405).end();
  };
}

/** The older HTTP+SSE transport. `streams` holds its sessions. */
export function olderTransport({ streams = new Map(), base = "", opensOnPost = false, results = () => ({}) } = {}) {
  const open = (response) => {
    const address = `/messages?session=${randomUUID()}`;
    streams.set(address, response.writeHead(200, STREAM_TYPE));
    response.on("close", () => streams.delete(address)).write(`event: endpoint\ndata: ${base}${address}\n\n`);
  };
  return handler((message, response, { url }) => {
    if (!url.startsWith("/messages")) return opensOnPost ? open(response) : response.writeHead(405).end();
    if (!streams.has(url)) return response.writeHead(404).end();
    response.writeHead(202).end("Accepted");
    if (isRequest(message)) streams.get(url).write(`event: message\ndata: ${answerTo(message, results(message))}\n\n`);
  }, open);
}

export const HTTP_QUIRKS = {
  "user-agent": () =>
    handler((message, response, { headers }) =>
      headers["user-agent"] ? reply(message, response) : response.writeHead(403).end("Blocked"),
    ),
  "session-expires"() {
    const sessions = new Set();
    return handler((message, response, { headers }) => {
      const session = message.method === "initialize" ? randomUUID() : headers["mcp-session-id"];
      if (message.method === "initialize") sessions.add(session);
      if (!sessions.has(session)) return response.writeHead(session ? 404 : 400).end();
      if (message.params?.arguments?.isFirst) sessions.delete(session);
      reply(message, response.setHeader("Mcp-Session-Id", session));
    });
  },
  "sse-only": () => olderTransport(),

  // It opens a session of the older transport for a POST too: https://github.com/quarkiverse/quarkus-mcp-server/issues/317
  "sse-on-post": () => olderTransport({ opensOnPost: true }),
  // It compresses its answers, with gzip (https://github.com/epam/ai-dial-core/issues/1586) or with Brotli
  // (https://github.com/openai/codex/issues/37228).
  compressed: () =>
    handler((message, response) => {
      if (!isRequest(message)) return reply(message, response);
      const [encoding, compress] = message.method === "tools/list" ? ["br", brotliCompressSync] : ["gzip", gzipSync];
      response.writeHead(200, { ...JSON_TYPE, "Content-Encoding": encoding }).end(compress(answerTo(message)));
    }),
  // It answers a notification with 200 and `null`: https://github.com/WordPress/mcp-adapter/issues/125
  "null-for-notifications": () =>
    handler((message, response) =>
      isRequest(message) ? reply(message, response) : response.writeHead(200, JSON_TYPE).end("null"),
    ),
  // It redirects /mcp to /mcp/: https://github.com/modelcontextprotocol/python-sdk/issues/1168
  "trailing-slash": () =>
    handler((message, response, { url }) =>
      url.endsWith("/") ? reply(message, response) : response.writeHead(307, { Location: `${url}/` }).end(),
    ),
  // Its event streams end their lines in CRLF: https://github.com/envoyproxy/ai-gateway/issues/1398
  "crlf-events": () =>
    handler((message, response) =>
      isRequest(message)
        ? response.writeHead(200, STREAM_TYPE).end(`: ping\r\n\r\nevent: message\r\ndata: ${answerTo(message)}\r\n\r\n`)
        : reply(message, response),
    ),
  // It leaves a request's stream open after the answer: https://github.com/Epistates/turbomcp/pull/21
  "endless-streams": () =>
    handler((message, response) =>
      isRequest(message)
        ? response.writeHead(200, STREAM_TYPE).write(`data: ${answerTo(message)}\n\n`)
        : reply(message, response),
    ),
  // It answers a GET with a web page: https://github.com/asciimoo/hister/issues/691
  "page-on-get": () =>
    handler(
      (message, response) => reply(message, response),
      (response) => response.writeHead(200, { "Content-Type": "text/html" }).end("<!doctype html>"),
    ),
  // It accepts a request with 202, and answers on the standing stream: https://github.com/modelcontextprotocol/python-sdk/issues/1661
  "answers-later"() {
    const sessions = new Map();
    return handler(
      async (message, response, { headers }) => {
        if (message.method === "initialize") {
          const [id, session] = [randomUUID(), {}];
          session.stream = new Promise((open) => Object.assign(session, { open }));
          sessions.set(id, session);
          return reply(message, response.setHeader("Mcp-Session-Id", id));
        }
        const session = sessions.get(headers["mcp-session-id"]);
        response.writeHead(session ? 202 : 400).end();
        if (session && isRequest(message)) (await session.stream).write(`data: ${answerTo(message)}\n\n`);
      },
      (response, { headers }) => {
        response.writeHead(200, STREAM_TYPE).flushHeaders();
        sessions.get(headers["mcp-session-id"]).open(response);
      },
    );
  },
};
