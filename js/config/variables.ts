import { homedir } from "node:os";
import { basename, sep } from "node:path";
import { rememberSecret } from "../core/secrets.js";
import { noValue } from "./host-entries.js";

/** What an editor's own variables stand for. */
export function editorValue(name: string, workspace: string): string | undefined {
  if (name.startsWith("input:")) noValue(name, "Only its host can ask for it; give the server on the command line.");
  if (name === "workspaceFolder" || name === "workspaceRoot") return workspace;
  if (name === "workspaceFolderBasename") return basename(workspace);
  if (name === "/" || name === "pathSeparator") return sep;
  return name === "userHome" ? homedir() : undefined;
}

/** A variable of the environment. Its value may be a secret, so it is kept out of all output from now on. */
export function variable(name: string, fallback?: string): string | undefined {
  const value = process.env[name];
  if (value) rememberSecret(value, name);
  return value || (fallback ?? value);
}

/** Expands `${NAME}`, `${NAME:-default}`, `${env:NAME}`, `${workspaceFolder}` and `${userHome}`, as hosts do. */
export function expand(text: string, workspace: string): string {
  return text.replace(
    /\$\{(?:env:)?([^}]+?)(?::-([^}]*))?\}/g,
    (_, name: string, fallback: string | undefined) =>
      editorValue(name, workspace) ?? variable(name, fallback) ?? noValue(name),
  );
}
