import { Unfinished } from "../transport/unfinished.js";
import type { Connect, Server } from "../transport/upstream.js";

/** For a gateway, a child's stderr is our own, and an HTTP server's standing stream is opened. */
export async function connector(server: Server, forGateway: boolean, name?: string): Promise<Connect> {
  if (server.type === "http") {
    const [{ HttpUpstream }, { sendSignedIn }] = [
      await import("../transport/http.js"),
      await import("../auth/signed-in.js"),
    ];
    const unfinished = new Unfinished();
    return (events, authorization) =>
      new HttpUpstream({ name, ...server, authorization, sendSignedIn }, events, forGateway, unfinished);
  }
  const { StdioUpstream } = await import("../transport/stdio.js");
  return (events) => new StdioUpstream(server, events, forGateway);
}
