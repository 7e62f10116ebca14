// The loopback address to which the browser brings the authorization server's answer.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { DefsealError } from "../core/errors.js";
import { causeOf } from "../store/read.js";

export interface Redirect {
  url: string;
  state: string;
  answer(timeoutSeconds: number): Promise<URLSearchParams>;
  close(): void;
}

/** `chosen` is an address that the client is registered with. If it names no port, a free one is used. */
export async function listenForRedirect(chosen = "http://127.0.0.1/callback"): Promise<Redirect> {
  const address = new URL(chosen);
  const state = randomBytes(32).toString("base64url");
  let deliver: (answer: URLSearchParams) => void;
  const delivered = new Promise<URLSearchParams>((resolve) => {
    deliver = resolve;
  });
  const server = createServer((request, response) => {
    const [, path, search] = /^([^?]*)\?(.*)$/.exec(request.url ?? "") ?? [];
    const query = new URLSearchParams(search);
    // Any web page can call this port. A request without the right `state` is not accepted, and does not end the wait.
    const isOurs = path === address.pathname && query.get("state") === state;
    if (isOurs) response.on("close", () => deliver(query));
    response
      .writeHead(isOurs ? 200 : 400, { "Content-Type": "text/plain; charset=utf-8", "Cache-Control": "no-store" })
      .end(isOurs ? "You can close this page. The terminal shows the result.\n" : "defseal did not ask for this.\n");
  }).listen(Number(address.port), address.hostname.replace(/^\[|\]$/g, ""));
  await once(server, "listening").catch((error: unknown) => {
    const remedy = "Stop the program that uses it, or give another port in --redirect-url.";
    throw new DefsealError("login_failed", `Cannot listen on ${address.host}: ${causeOf(error)}. ${remedy}`);
  });
  const isPortChosen = address.port !== "";
  address.port = `${(server.address() as AddressInfo).port}`;

  return {
    // Authorization servers compare the text exactly, and parsing may add a slash.
    url: isPortChosen ? chosen : address.href,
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
