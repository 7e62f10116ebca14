// Puts one entry behind the gateway, or takes it out. Literals move as they are spelled, so no record is needed to undo it.
import { existsSync } from "node:fs";
import { behindGateway, runCommandIn } from "../config/gateway-entry.js";
import { headerVariable, isTable, serverOf } from "../config/host-entries.js";
import { type ConfigText, type Edit, leaveAlone } from "./config-text.js";
import type { Member, Span } from "./spans.js";

/** What means the same for a hosted server and a local one. Any other member may be a header or a way to sign in. */
const NEUTRAL =
  /^(type|description|enabled|disabled|required|trust|timeout|\w+_timeout_sec|(include|exclude|disabled)Tools|(en|dis)abled_tools)$/;

const literals = (words: string[]): string => words.map((word) => JSON.stringify(word)).join(", ");
const insert = (at: number, text: string): Edit => ({ start: at, end: at, text });

function entryAt(config: ConfigText, path: string[]): Record<string, unknown> {
  const entry = config.at(path);
  return isTable(entry) ? entry : leaveAlone("It is not a map of settings. Correct it.");
}

/** The server behind the gateway, if the entry starts one. */
export function gatewayOf(config: ConfigText, path: string[]): ReturnType<typeof behindGateway> {
  const entry = entryAt(config, path);
  if (["command", "url", "serverUrl", "httpUrl"].every((key) => entry[key] === undefined))
    leaveAlone("It has no command or address. An extension may start it.");
  const server = serverOf(entry);
  return server.type === "stdio" ? behindGateway(server) : undefined;
}

/** The name that an entry gives `defseal run`, if it leaves the server to a configuration of the gateway's own. */
export function configuredName(config: ConfigText, path: string[]): string | undefined {
  const words = [config.at([...path, "command"]), config.at([...path, "args"])].flat().map(String);
  const run = runCommandIn(words);
  return run?.serverCommand || run?.valuesOf("url").length ? undefined : run?.name;
}

/** Older Zed files nest the command. */
function launchPaths(config: ConfigText, path: string[]): { command: string[]; args: string[] } {
  const command = [...path, "command"];
  return isTable(config.at(command))
    ? { command: [...command, "path"], args: [...command, "args"] }
    : { command, args: [...path, "args"] };
}

/** A member's key with another last part, keeping its quotes and any dotted path. */
const renamed = (config: ConfigText, { key }: Member, name: string): string =>
  config.slice(key).replace(/[\w-]+(?=["']?$)/, name);

/** Adds `args` after a member. The spaces inside the brackets tell `unwrap` that there was no `args` before. */
function newArgs(config: ConfigText, after: Member, items: string): Edit {
  const member = `${renamed(config, after, "args")}${config.isToml ? " =" : ":"} [ ${items} ]`;
  if (!after.ownsLine) return insert(after.value.end, `, ${member}`);
  const lineEnd = after.value.end + config.text.slice(after.value.end).search(/\r?\n|$/);
  return insert(lineEnd, `${config.text.includes("\r\n") ? "\r\n" : "\n"}${member}`);
}

/** Takes out a member that follows `previous`, with the comma or line end before it. */
function removal(config: ConfigText, previous: Member, { key, value, ownsLine }: Member): Edit | undefined {
  const between = config.slice({ start: previous.value.end, end: key.start });
  const gap = (ownsLine ? /\r?\n[ \t]*$/ : /^\s*,\s*$/).exec(between)?.[0];
  return gap === undefined ? undefined : { start: key.start - gap.length, end: value.end, text: "" };
}

function retyped(config: ConfigText, path: string[], from: string, to: string): Edit[] {
  if (config.at([...path, "type"]) !== from) return [];
  const { value } = config.member([...path, "type"]);
  return [{ ...value, text: config.slice(value).replace(from, to) }];
}

const headersKey = (config: ConfigText): string => (config.isToml ? "http_headers" : "headers");

/** Renames a map and its members. The values stay where they are, so the host still expands their variables. */
function renamedMap(config: ConfigText, path: string[], to: string, names: (readonly [string, string])[]): Edit[] {
  if (config.at(path) === undefined) return [];
  const rename = (at: string[], name: string): Edit => {
    const member = config.member(at);
    return { ...member.key, text: renamed(config, member, name) };
  };
  return [rename(path, to), ...names.map(([old, name]) => rename([...path, old], name))];
}

function wrapHosted(config: ConfigText, path: string[], [program = "", ...words]: string[], urlKey: string): Edit[] {
  const { [urlKey]: url, [headersKey(config)]: headers = {}, ...rest } = entryAt(config, path);
  if (typeof url !== "string") leaveAlone(`Only an address under "${urlKey}" can be wrapped in this file.`);
  if (rest.type !== undefined && rest.type !== "http")
    leaveAlone('Its "type" is not "http". The gateway does not speak the older HTTP+SSE transport.');
  if (!isTable(headers) || !Object.keys(rest).every((key) => NEUTRAL.test(key)))
    leaveAlone("It has sign-in or other settings that the gateway would lose. List it in defseal.yaml instead.");
  if (!/^https?:\/\/[^?#@$%]+$/.test(url) || /\/[^/]{20,}/.test(url.replace(/^\w+:\/\/[^/]*/, "")))
    leaveAlone("Its address may hold a secret, which must not become an argument. List it in defseal.yaml instead.");
  if (/\/sse\/?$/.test(url)) leaveAlone("Its address suggests HTTP+SSE, which the gateway does not speak.");
  const member = config.member([...path, urlKey]);
  const variables = Object.keys(headers).map((name) => [name, headerVariable(name)] as const);
  const flags = variables.flatMap(([name]) => ["--env-header", name]);
  return [
    { ...member.key, text: renamed(config, member, "command") },
    { ...member.value, text: literals([program]) },
    newArgs(config, member, `${literals([...words, ...flags, "--url"])}, ${config.slice(member.value)}`),
    ...retyped(config, path, "http", "stdio"),
    ...renamedMap(config, [...path, headersKey(config)], "env", variables),
  ];
}

function wrapLocal(config: ConfigText, path: string[], [program = "", ...words]: string[]): Edit[] {
  const paths = launchPaths(config, path);
  // opencode has the command and its arguments in one array.
  if (Array.isArray(config.at(paths.command)))
    return [insert(config.member(paths.command).value.start + 1, `${literals([program, ...words, "--"])}, `)];
  const name = String(config.at(paths.command));
  // Some hosts split such a command into words, and the gateway does not.
  if (name === "" || (/\s/.test(name) && !existsSync(name)))
    leaveAlone('Its command is empty, or has spaces and is no file. Move its arguments into "args".');
  const command = config.member(paths.command);
  const items = `${literals([...words, "--"])}, ${config.slice(command.value)}`;
  const args = config.at(paths.args) === undefined ? undefined : config.member(paths.args);
  return [
    { ...command.value, text: literals([program]) },
    args ? insert(args.value.start + 1, args.items.length > 0 ? `${items}, ` : items) : newArgs(config, command, items),
  ];
}

export function wrap(config: ConfigText, path: string[], gateway: string[], urlKey: string): ConfigText {
  const server = serverOf(entryAt(config, path));
  const wrapped = config.edited(
    server.type === "http" ? wrapHosted(config, path, gateway, urlKey) : wrapLocal(config, path, gateway),
  );
  const isSameServer = JSON.stringify(gatewayOf(wrapped, path)?.server) === JSON.stringify(server);
  if (!isSameServer || unwrap(wrapped, path, urlKey).text !== config.text)
    leaveAlone("It could not be wrapped in a way that unwrap would undo exactly. Edit it by hand.");
  return wrapped;
}

export function unwrap(config: ConfigText, path: string[], urlKey: string): ConfigText {
  const paths = launchPaths(config, path);
  const inOneArray = config.at(paths.command);
  if (Array.isArray(inOneArray)) {
    const { value, items } = config.member(paths.command);
    const dashes =
      items[inOneArray.indexOf("--")] ?? leaveAlone("It has a layout that wrap did not write. Edit it by hand.");
    const comma = /^\s*, ?/.exec(config.text.slice(dashes.end))?.[0] ?? "";
    return config.edited([{ start: value.start + 1, end: dashes.end + comma.length, text: "" }]);
  }
  const [command, args] = [config.member(paths.command), config.member(paths.args)];
  const words = config.at(paths.args) as unknown[];
  const byHand = (): never => leaveAlone("It has settings or a layout that wrap did not write. Edit it by hand.");
  const after = (flag: string): Span => (words.includes(flag) && args.items[words.indexOf(flag) + 1]) || byHand();

  if (!words.includes("--")) {
    const { command: _command, args: _args, env = {}, ...rest } = entryAt(config, path);
    const hasHeader = words.some((word) => String(word).startsWith("--header"));
    const names = words.filter((_, index) => words[index - 1] === "--env-header").map(String);
    const variables = names.map((name) => [headerVariable(name), name] as const);
    const isOnlyHeaders = isTable(env) && Object.keys(env).length === names.length;
    if (hasHeader || !isOnlyHeaders || !Object.keys(rest).every((key) => NEUTRAL.test(key))) byHand();
    return config.edited([
      { ...command.key, text: renamed(config, command, urlKey) },
      { ...command.value, text: config.slice(after("--url")) },
      removal(config, command, args) ?? byHand(),
      ...retyped(config, path, "stdio", "http"),
      ...renamedMap(config, [...path, "env"], headersKey(config), variables),
    ]);
  }

  const original = after("--");
  const wasAdded = original === args.items.at(-1) && /^\[ ".* \]$/s.test(config.slice(args.value));
  const comma = /^\s*, ?/.exec(config.text.slice(original.end))?.[0] ?? "";
  const ourWords = { start: args.value.start + 1, end: original.end + comma.length, text: "" };
  return config.edited([
    { ...command.value, text: config.slice(original) },
    (wasAdded && removal(config, command, args)) || ourWords,
  ]);
}
