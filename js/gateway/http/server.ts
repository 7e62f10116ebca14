// The HTTP server around one or more mounts.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { asDefsealError, DefsealError } from "../../core/errors.js";
import type { ListenSettings } from "../../core/generated.js";
import { type CoreObject, Handle, reveal } from "../../core/instance.js";
import { errnoOf } from "../../store/read.js";
import type { Mount } from "./mount.js";
import { refuse } from "./refuse.js";
import { WELL_KNOWN } from "./resource-metadata.js";

export interface Site {
  /** By their paths, not percent-encoded. */
  mounts: Map<string, Mount>;
  health(): object;
  onError(error: DefsealError): void;
  onListening(origin: string): void;
}

type Entrance = Handle<CoreObject<"Entrance">>;

const entranceTo = (listen: ListenSettings): Entrance => new Handle((wasm) => new wasm.Entrance(listen));

/** The `listen` settings, with their address overridden by a `--listen` flag. */
export function listenAt(flag: string | undefined, listen: ListenSettings = {}): ListenSettings {
  const [, host = listen.host ?? "127.0.0.1", port = listen.port ?? 3100] =
    /^(?:\[?(.*?)\]?:)?(\d+)$/.exec(flag ?? "") ?? [];
  if (flag !== undefined && (!/(^|:)\d+$/.test(flag) || Number(port) > 65535))
    throw new DefsealError("usage", "Give --listen as HOST:PORT.");
  const settings = { ...listen, host: host || "127.0.0.1", port: Number(port) };
  // Refuse an address off loopback with no bearer token here, before any log is opened or server started.
  entranceTo(settings).free();
  return settings;
}

/** Serves until a signal asks it to stop, then ends every session. */
export async function serveUntilStopped(listen: ListenSettings, site: Site): Promise<void> {
  const entrance = entranceTo(listen);
  const server = createServer({ keepAliveTimeout: 65_000 }, (request, response) => {
    route(request, response, entrance, site).catch((error: unknown) => {
      const fault = asDefsealError(error);
      site.onError(fault);
      if (response.headersSent) response.destroy();
      else refuse(response, 502, `The server could not be reached [${fault.code}].`);
    });
  });
  await once(server.listen(listen.port, listen.host), "listening").catch((error: unknown) => {
    throw new DefsealError(
      "cannot_listen",
      `Cannot listen on ${reveal(`${listen.host}:${listen.port}`)}: ${errnoOf(error)}. Choose another with --listen.`,
    );
  });
  const stopped = new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, resolve);
  });
  const { address, port } = server.address() as AddressInfo;
  site.onListening(`http://${address.includes(":") ? `[${address}]` : address}:${port}`);
  await stopped;
  server.close();
  await Promise.all([...site.mounts.values()].map((mount) => mount.close()));
  server.closeAllConnections();
}

function pathOf({ url = "" }: IncomingMessage): string {
  try {
    return decodeURIComponent(url.split("?")[0] ?? "").replace(/\/$/, "");
  } catch {
    return "";
  }
}

async function route(
  request: IncomingMessage,
  response: ServerResponse,
  entrance: Entrance,
  site: Site,
): Promise<void> {
  const headers = Object.entries(request.headers).map(([name, value]): [string, string] => [name, String(value)]);
  const admission = entrance.use((inner) => inner.admit({ method: request.method ?? "", headers }));
  if (admission.verdict === "forbidden") return refuse(response, 403, admission.message);
  for (const [name, value] of admission.headers) response.setHeader(name, value);
  if (admission.verdict === "preflight") return void response.writeHead(204).end();

  const [path, caller] = [pathOf(request), admission.verdict === "admitted" ? admission.caller : undefined];
  if (path === "/health") {
    response
      .writeHead(200, { "Content-Type": "application/json" })
      .end(JSON.stringify({ status: "ok", ...(caller && site.health()) }));
    return;
  }
  if (!caller) return refuse(response, 401, "This gateway needs its bearer token.", { "WWW-Authenticate": "Bearer" });
  const metadata = path.startsWith(WELL_KNOWN) && site.mounts.get(path.slice(WELL_KNOWN.length))?.metadata;
  if (metadata && request.method === "GET") return metadata.serve(request, response);
  const mount = site.mounts.get(path);
  return mount ? mount.handle(request, response, caller) : refuse(response, 404, "No server is at this path.");
}
