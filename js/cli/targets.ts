// Turns NAME, SOURCE and their flags into the servers and locks that a command works on.
import { existsSync } from "node:fs";
import type { Config, Target } from "../config/load.js";
import { DefsealError } from "../core/errors.js";
import type { Era } from "../core/generated.js";
import { core, reveal } from "../core/instance.js";
import { shellWord } from "../review/shell.js";
import { labelOf } from "../store/read.js";
import { warn, whileWaiting } from "./output.js";
import { type Reading, readSource, type Source } from "./source.js";
import type { TrustFlags } from "./trust-flags.js";

export interface SourceFlags extends TrustFlags {
  /** The words after `--`. */
  command?: string[];
  url?: string;
  header?: string[];
  envHeader?: string[];
  timeout: number;
  era?: Era;
}

export interface LockFlags {
  lock?: string;
  config?: string;
}

export interface NamedSource {
  name: string;
  source: Source;
  /** Where it is configured, if that is where its source came from. */
  target?: Target;
  /** The lock that a flag or the configuration names. */
  lock: string | undefined;
}

export const SERVER_FORMS = "--url URL, or -- COMMAND ARGS…";
export const SOURCE_FORMS = `a file, - for standard input, ${SERVER_FORMS}`;

/** The source on the command line, if there is one. */
export async function givenSource(file: string | undefined, flags: SourceFlags): Promise<Source | undefined> {
  if ([file, flags.url, flags.command].filter((form) => form !== undefined).length > 1) {
    throw new DefsealError("usage", `Give one source only: ${SOURCE_FORMS}`);
  }
  if ((flags.header ?? flags.envHeader) && flags.url === undefined)
    throw new DefsealError("usage", `${flags.header ? "--header" : "--env-header"} goes with --url. Add the URL.`);
  if (flags.url !== undefined) {
    const { headersFrom, parseHeaders } = await import("../config/host-entries.js");
    const headers = { ...parseHeaders(flags.header ?? []), ...headersFrom(process.env, flags.envHeader ?? []) };
    return { type: "http", url: flags.url, headers };
  }
  if (flags.command) {
    const [command, ...args] = flags.command;
    if (!command) throw new DefsealError("usage", "No command follows --. Add the one that starts the server.");
    return { type: "stdio", command, args };
  }
  if (file !== undefined && /^https?:\/\//i.test(file))
    throw new DefsealError("usage", "Give a server's address as --url URL.");
  return file === undefined ? undefined : { type: "file", path: file };
}

/** The configurations in force. Hosts' files only say where servers are, so they are read only when that is needed. */
export async function configsFor(flags: LockFlags, needsServers: boolean): Promise<Config[]> {
  const named = flags.config ?? (needsServers ? undefined : "defseal.yaml");
  if (!needsServers && flags.config === undefined && !existsSync("defseal.yaml")) return [];
  return (await import("../config/load.js")).loadConfigs(named);
}

export function namedLock(flags: LockFlags, configs: Config[]): string | undefined {
  return flags.lock ?? configs.find((config) => config.lock)?.lock;
}

export function lookUp(name: string, flags: LockFlags, configs: Config[], forms = SOURCE_FORMS): Required<NamedSource> {
  const target = configs.find((config) => config.servers.has(name))?.servers.get(name)?.();
  if (target)
    return {
      target,
      name: target.name,
      source: target.server,
      lock: flags.lock ?? target.lock ?? namedLock(flags, configs),
    };
  const searched = configs.map((config) => labelOf(config.path)).join(" or ");
  const problem = searched
    ? `There is no server "${reveal(name)}" in ${searched}`
    : `Nothing says how to reach "${reveal(name)}"`;
  const remedy = `Add its source after the name (${forms}), or list it in defseal.yaml, .mcp.json or a file that --config names.`;
  throw new DefsealError("source_missing", `${problem}. ${remedy}`);
}

export async function namedSource(
  name: string,
  file: string | undefined,
  flags: SourceFlags & LockFlags,
  forms?: string,
): Promise<NamedSource> {
  core((wasm) => wasm.checkServerName(name));
  const source = await givenSource(file, flags);
  const configs = await configsFor(flags, source === undefined);
  return source ? { name, source, lock: namedLock(flags, configs) } : lookUp(name, flags, configs, forms);
}

/** Reads a source, with its warnings under the server's name if it has one. */
export async function read(
  { source, name, target }: Partial<NamedSource> & { source: Source },
  flags: SourceFlags,
  preferredEra?: Era | null,
): Promise<Reading> {
  const prefix = name === undefined ? "" : `${reveal(name)}: `;
  const isTrusted = target?.trust ?? flags.trust ?? flags.serverId ?? flags.maxStaleness ?? flags.maxSkew;
  const binding =
    isTrusted === undefined ? undefined : (await import("./trust-flags.js")).bindingFor(source, flags, target?.trust);
  const options = { timeoutSeconds: flags.timeout, era: flags.era, preferredEra: preferredEra ?? undefined, binding };
  const reading = readSource(source, { ...options, warn: (code, message) => warn(code, prefix + message) });
  return source.type === "file"
    ? reading
    : whileWaiting(name === undefined ? "the server" : reveal(name), flags.timeout, reading);
}

/** A command to run next, on the same server and lock. A command or URL may hold secrets, so it is not repeated. */
export function followUp(
  verb: string,
  name: string,
  file: string | undefined,
  flags: Partial<SourceFlags> & LockFlags,
): string {
  const words = [name, ...(file === undefined ? [] : [file])];
  if (flags.lock !== undefined) words.push("--lock", flags.lock);
  if (flags.config !== undefined) words.push("--config", flags.config);
  for (const key of flags.trust ?? []) words.push("--trust", key);
  if (flags.serverId !== undefined) words.push("--server-id", flags.serverId);
  const source = flags.command ? " -- <the same command>" : flags.url === undefined ? "" : " --url <the same URL>";
  return `defseal ${verb} ${words.map((word) => shellWord(reveal(word))).join(" ")}${source}`;
}
