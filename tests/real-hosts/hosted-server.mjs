// An HTTP server that wants a key in its address and a bearer token, so that a wrapped entry must carry both.
import { request } from "node:http";
import { join } from "node:path";
import { root } from "../support/harness.mjs";

export const TOKEN = { token: "made-up-token", variable: "NOTES_TOKEN" };
const QUERY = "?key=made-up-query";

/** Serves the stdio server that `command` starts. */
export async function hostedServer(space, command) {
  const bridge = await space.listen([join(root, "tests/servers/bridge.mjs"), ...command]);
  const address = await space.serve((incoming, reply) => {
    const { method, headers, url } = incoming;
    if (url !== `/mcp${QUERY}` || headers.authorization !== `Bearer ${TOKEN.token}`) return reply.writeHead(404).end();
    const onward = request(bridge, { method, headers }, (answer) =>
      answer.pipe(reply.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(onward.on("error", () => reply.destroy()));
  });
  return { url: address + QUERY, ...TOKEN };
}
