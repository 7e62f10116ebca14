// Trades a refresh token for a new access token.
import { summarised } from "../core/errors.js";
import { fetchFor, oauthCodeOf, reasonOf } from "./requests.js";
import { refreshAuthorization } from "./sdk.js";
import { type Login, type LoginFile, loginOf } from "./store.js";

const FINAL_REFUSALS = ["invalid_grant", "invalid_client", "unauthorized_client"];

/** A refresh token may work only once. If another process has renewed the login meanwhile, its result is used. */
export function renew(file: LoginFile, server: URL, stale: Login): Promise<Login | undefined> {
  return file.update(async (saved) => {
    if (!saved?.refreshToken || saved.accessToken !== stale.accessToken || saved.renewAt !== stale.renewAt)
      return saved;
    const { grant, refreshToken } = saved;
    try {
      const tokens = await refreshAuthorization(grant.issuer, { ...grant, refreshToken, fetchFn: fetchFor(server) });
      return loginOf(grant, tokens);
    } catch (error) {
      if (FINAL_REFUSALS.includes(oauthCodeOf(error) ?? "")) return { ...saved, refreshToken: undefined };
      const rest = `. The cause: ${reasonOf(error)}. Try again later, or sign in with \`defseal login NAME\`.`;
      throw summarised("login_failed", `Cannot renew the sign-in to ${server.origin}`, rest);
    }
  });
}
