import { homedir } from "node:os";
import { DefsealError } from "../core/errors.js";
import { reveal } from "../core/instance.js";
import { rememberSecret } from "../core/secrets.js";
import type { Server } from "../transport/upstream.js";

/** Expands `${NAME}`, `${NAME:-default}`, `${env:NAME}`, `${workspaceFolder}` and `${userHome}`, as hosts do. */
export function expand(text: string, workspace: string): string {
  return text.replace(/\$\{(?:env:)?([^}]+?)(?::-([^}]*))?\}/g, (_, name: string, fallback: string | undefined) => {
    if (name === "workspaceFolder") return workspace;
    if (name === "userHome") return homedir();
    const value = process.env[name] || (fallback ?? process.env[name]);
    if (value === undefined) {
      const remedy = name.startsWith("input:")
        ? "Only its host can ask for it; give the server on the command line."
        : "Set it.";
      throw new DefsealError("invalid_config", `The variable ${reveal(name)} has no value. ${remedy}`);
    }
    if (value !== fallback) rememberSecret(value, name);
    return value;
  });
}

export function expandServer(server: Server, workspace: string): Server {
  const one = (text: string): string => expand(text, workspace);
  const all = (map: Record<string, string> = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(map).map(([name, value]) => [name, one(value)]));
  if (server.type === "http") return { type: "http", url: one(server.url), headers: all(server.headers) };
  return {
    type: "stdio",
    command: one(server.command),
    args: server.args.map(one),
    env: all(server.env),
    cwd: one(server.cwd ?? "."),
  };
}
