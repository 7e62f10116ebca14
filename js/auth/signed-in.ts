// Sends a request with the saved access token, and renews that token when it is due or refused.
import type { IncomingMessage } from "node:http";
import type { SendWithHeaders } from "../transport/upstream.js";
import { type Login, LoginFile } from "./store.js";

const headersOf = (login?: Login): Record<string, string> =>
  login ? { authorization: `Bearer ${login.accessToken}` } : {};

/** The file is read each time, so that a running gateway follows `login`, `logout` and others' renewals. */
export async function sendSignedIn(server: URL, send: SendWithHeaders, mayRenew: boolean): Promise<IncomingMessage> {
  const file = new LoginFile(server);
  const renew = async (stale: Login): Promise<Login | undefined> =>
    (await import("./renew.js")).renew(file, server, stale);

  let login = file.read();
  if (!mayRenew || !login?.refreshToken) return send(headersOf(login));
  const saved = login;
  // Renew shortly before expiry. If that fails, try the old token, which may still be valid.
  if (Date.now() >= (saved.renewAt ?? Infinity)) login = await renew(saved).catch(() => saved);

  const response = await send(headersOf(login));
  if (response.statusCode !== 401 || !login?.refreshToken) return response;
  response.resume();
  const renewed = await renew(login);
  return renewed && renewed.accessToken !== login.accessToken ? send(headersOf(renewed)) : response;
}
