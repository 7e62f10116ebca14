// A workspace with one hosted server, `s`, and a way to sign in to it.
import { finished, node, PROGRAM, until, workspace } from "./harness.mjs";
import { hostedServer } from "./oauth-server.mjs";

export async function scene(t) {
  const space = workspace(t);
  const hosted = await hostedServer(space);
  space.write(".mcp.json", { mcpServers: { s: { type: "http", url: hosted.url } } });
  /** `browse` plays the browser. */
  async function login(browse = fetch, flags = [], env = {}) {
    const child = space.spawn(node, [PROGRAM, "login", "s", "--no-open", "--json", ...flags], env);
    const result = finished(child);
    let said = "";
    child.stderr.on("data", (text) => {
      said += text;
    });
    await until(() => /^http.*\n/m.test(said) || child.exitCode !== null);
    const address = /^http.*/m.exec(said)?.[0];
    if (address) await browse(new URL(address));
    return result;
  }
  /** Serves the honest document at `path` with these members changed. */
  async function amend(path, members) {
    delete hosted.metadata[path];
    const honest = await (await fetch(new URL(path, hosted.url))).json();
    hosted.metadata[path] = { ...honest, ...members };
  }
  return {
    space,
    hosted,
    login,
    amendIssuer: (members) => amend("/.well-known/oauth-authorization-server", members),
    amendResource: (members) => amend("/.well-known/oauth-protected-resource/mcp", members),
  };
}

/** Comes back from the authorization page at `address` with these members. */
export function answer({ searchParams }, members) {
  const query = new URLSearchParams({ state: searchParams.get("state"), ...members });
  return fetch(`${searchParams.get("redirect_uri")}?${query}`);
}
