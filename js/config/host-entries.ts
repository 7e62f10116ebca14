// The servers in the configuration of an MCP host, such as an editor.
import { DefsealError } from "../core/errors.js";
import type { Server } from "../transport/upstream.js";

type Table = Record<string, unknown>;

/** Where the hosts keep their map of servers. */
const SERVER_MAPS = [["mcpServers"], ["servers"], ["mcp", "servers"], ["context_servers"], ["mcp_servers"]];

export const isTable = (value: unknown): value is Table =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function texts(value: unknown, convert: (text: string) => string = (text) => text): Record<string, string> {
  const members = Object.entries(isTable(value) ? value : {}).filter(([, member]) => member !== null);
  return Object.fromEntries(members.map(([name, member]) => [name, convert(String(member))]));
}

/** The enabled entries by name, or `undefined` if this is no host's configuration. */
export function hostEntries(config: Table, workspace: string): [string, Table][] | undefined {
  const paths = [...SERVER_MAPS, ["projects", workspace, "mcpServers"]];
  const maps = paths
    .map((path) => path.reduce<unknown>((value, key) => (isTable(value) ? value[key] : undefined), config))
    .filter(isTable);
  const isOpencodes = (entry: unknown): boolean =>
    isTable(entry) && (entry.type === "local" || entry.type === "remote");
  if (isTable(config.mcp) && Object.values(config.mcp).some(isOpencodes)) maps.push(config.mcp);
  if (maps.length === 0) return undefined;
  const entries = Object.entries(Object.assign({}, ...maps) as Table);
  return entries.filter(
    (pair): pair is [string, Table] => isTable(pair[1]) && pair[1].disabled !== true && pair[1].enabled !== false,
  );
}

/** The server that an entry names, with its variables not yet expanded. */
export function serverOf(entry: Table): Server {
  const url = entry.url ?? entry.serverUrl ?? entry.httpUrl;
  if (typeof url === "string") {
    const variable = (name: string): string => `\${${name}}`;
    const headers = {
      ...texts(entry.headers),
      ...texts(entry.http_headers),
      ...texts(entry.env_http_headers, variable),
    };
    if (typeof entry.bearer_token_env_var === "string")
      headers.Authorization = `Bearer ${variable(entry.bearer_token_env_var)}`;
    return { type: "http", url, headers };
  }
  // Older Zed files nest the command, and opencode has it in one array with its arguments.
  const launch = Array.isArray(entry.command)
    ? { ...entry, command: entry.command[0], args: entry.command.slice(1), env: entry.environment }
    : isTable(entry.command)
      ? { ...entry.command, command: entry.command.path }
      : entry;
  const { command, args = [], env, cwd } = launch as Table;
  if (typeof command !== "string" || !command || !Array.isArray(args)) {
    throw new DefsealError(
      "invalid_config",
      'The entry needs a "url", or a "command" with an array of "args". Correct it.',
    );
  }
  return { type: "stdio", command, args: args.map(String), env: texts(env), ...(typeof cwd === "string" && { cwd }) };
}

export function parseHeaders(lines: string[]): Record<string, string> {
  return Object.fromEntries(
    lines.map((line) => {
      const colon = line.indexOf(":");
      if (colon < 1) throw new DefsealError("usage", "A --header has no name and colon. Write it as 'Name: value'.");
      return [line.slice(0, colon).trim(), line.slice(colon + 1).trim()];
    }),
  );
}

export const headerVariable = (name: string): string => `DEFSEAL_HEADER_${name.toUpperCase().replace(/\W/g, "_")}`;

/** The headers that `--env-header` names. Their values are in the environment, where other users cannot list them. */
export function headersFrom(environment: Record<string, string | undefined>, names: string[]): Record<string, string> {
  return Object.fromEntries(
    names.map((name) => {
      if (!/^[\w-]+$/.test(name))
        throw new DefsealError("usage", "--env-header takes a header's name. Give only that.");
      const value = environment[headerVariable(name)];
      if (value === undefined)
        throw new DefsealError("invalid_config", `The variable ${headerVariable(name)} has no value. Set it.`);
      return [name, value];
    }),
  );
}
