// The official clients, behind one shape.
import * as v2 from "@modelcontextprotocol/client";
import * as v2Stdio from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import * as v1Types from "@modelcontextprotocol/sdk/types.js";
import { node, PROGRAM, until } from "./harness.mjs";

const capabilities = { roots: { listChanged: true }, sampling: {}, elicitation: { form: {}, url: {} } };
const ANSWERS = {
  "sampling/createMessage": [
    v1Types.CreateMessageRequestSchema,
    { model: "m", role: "assistant", content: { type: "text", text: "sampled" } },
  ],
  "elicitation/create": [v1Types.ElicitRequestSchema, { action: "accept", content: { name: "Elicited" } }],
  "roots/list": [v1Types.ListRootsRequestSchema, { roots: [{ uri: "file:///rooted" }] }],
};
const V1 = { Client, Stdio: StdioClientTransport, Http: StreamableHTTPClientTransport, Sse: SSEClientTransport };
const V2 = {
  Client: v2.Client,
  Stdio: v2Stdio.StdioClientTransport,
  Http: v2.StreamableHTTPClientTransport,
  Sse: v2.SSEClientTransport,
};
export const SDKS = {
  "1.x": V1,
  "2.x": V2,
  "2.x stateless": { ...V2, options: { versionNegotiation: { mode: "auto" } } },
};

/** `server` is a command or a URL. `wrap` may put something around the transport. `handlers` answer the server's requests. */
export async function connectClient(space, version, server, wrap = (transport) => transport, handlers = {}) {
  const sdk = SDKS[version];
  const client = new sdk.Client({ name: "test", version: "1" }, { capabilities, ...sdk.options });
  for (const [method, [schema, answer]] of Object.entries(ANSWERS))
    client.setRequestHandler(sdk === V1 ? schema : method, handlers[method] ?? (() => answer));
  const [command, ...args] = server;
  const transport =
    typeof server === "string"
      ? new sdk.Http(new URL(server))
      : new sdk.Stdio({ command, args, env: space.env, cwd: space.folder, stderr: "ignore" });
  space.defer(() => client.close());
  await client.connect(wrap(transport));
  client.call = (name, given = {}, options) =>
    client.callTool({ name, arguments: given }, ...(sdk === V1 ? [undefined, options] : [options]));
  client.text = async (...parameters) => {
    const { content, _meta } = await client.call(...parameters);
    return _meta?.["defseal/blocked"]?.code ?? content.map(({ text }) => text).join("\n");
  };
  return client;
}

export const sourceOf = (server) => (typeof server === "string" ? ["--url", server] : ["--", ...server]);
export const transportOf = (server) =>
  typeof server === "string"
    ? { type: "streamable-http", url: server }
    : { type: "stdio", command: server[0], args: server.slice(1) };

/** Starts a command that listens on a free port, and returns its process with the `origin` that it chose. */
export async function listening(space, args, env) {
  const [own, rest] = args.includes("--")
    ? [args.slice(0, args.indexOf("--")), args.slice(args.indexOf("--"))]
    : [args, []];
  const child = space.spawn(
    node,
    [PROGRAM, ...own, ...(own.includes("--listen") ? [] : ["--listen", "127.0.0.1:0"]), ...rest],
    env,
  );
  child.said = "";
  child.stderr.on("data", (text) => {
    child.said += text;
  });
  child.origin = await until(() => /\[listening\].*(http:\/\/[^/\s]+)/.exec(child.said)?.[1]);
  return child;
}

/** Starts `defseal serve` on these servers, by name. */
export function serving(space, servers, settings = {}, env = {}) {
  const upstreams = Object.entries(servers).map(([name, server]) => ({ name, transport: transportOf(server) }));
  return listening(space, ["serve", "--config", space.write("serve.json", { upstreams, ...settings })], env);
}
