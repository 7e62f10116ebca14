// The loopback address to which the browser brings the authorization server's answer.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { DefsealError } from "../core/errors.js";

export interface Redirect {
  url: string;
  state: string;
  answer(timeoutSeconds: number): Promise<URLSearchParams>;
  close(): void;
}

export async function listenForRedirect(): Promise<Redirect> {
  const state = randomBytes(32).toString("base64url");
  let deliver: (answer: URLSearchParams) => void;
  const delivered = new Promise<URLSearchParams>((resolve) => {
    deliver = resolve;
  });
  const server = createServer((request, response) => {
    const query = new URLSearchParams(/^\/callback\?(.*)$/.exec(request.url ?? "")?.[1]);
    // Any web page can call this port. A request without the right `state` is not accepted, and does not end the wait.
    const isOurs = query.get("state") === state;
    if (isOurs) response.on("close", () => deliver(query));
    response
      .writeHead(isOurs ? 200 : 400, { "Content-Type": "text/plain; charset=utf-8", "Cache-Control": "no-store" })
      .end(isOurs ? "You can close this page. The terminal shows the result.\n" : "defseal did not ask for this.\n");
  }).listen(0, "127.0.0.1");
  await once(server, "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/callback`,
    state,
    answer: (seconds) =>
      new Promise((resolve, reject) => {
        const message = `Nobody finished signing in within ${seconds} s. Try again, or raise --timeout.`;
        setTimeout(() => reject(new DefsealError("login_failed", message)), seconds * 1000).unref();
        void delivered.then(resolve);
      }),
    close: () => server.close().closeAllConnections(),
  };
}
