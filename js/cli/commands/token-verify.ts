import { canonicalize } from "../../api/digest.js";
import { type TokenMismatch, type TokenVerdict, verifyToken } from "../../api/token.js";
import { within } from "../../core/errors.js";
import { core, reveal } from "../../core/instance.js";
import { labelOf, readRaw, readSaved } from "../../store/read.js";
import { mark, print, printJson, warn } from "../output.js";
import { readCatalogFile } from "../source.js";
import { FINDING, FINE } from "../status.js";

interface Flags {
  context: string;
  catalog?: string;
  presented?: string;
  component?: string;
  proof?: string;
  now?: number;
  json?: boolean;
}

export async function run(tokenFile: string, flags: Flags): Promise<number> {
  const catalog = async (path?: string) => (path === undefined ? undefined : (await readCatalogFile(path, warn)).json);
  const verdict = verifyToken(await readToken(tokenFile), await readMember(flags.context, "context"), {
    now: flags.now,
    component: flags.component,
    proof: flags.proof === undefined ? undefined : await readMember(flags.proof, "proof"),
    catalog: await catalog(flags.catalog),
    presented: await catalog(flags.presented),
  });
  if (flags.json) printJson(verdict);
  else print(...describe(verdict));
  return verdict.ok ? FINE : FINDING;
}

/** A JSON file, or the named member of it if it is a TRACE vector. */
async function readMember(path: string, member: string): Promise<string> {
  const json = await readSaved(path);
  const text = within(labelOf(path), () => canonicalize(json));
  const value = JSON.parse(text)?.[member];
  return value === undefined ? text : JSON.stringify(value);
}

/** CBOR, base64 in either alphabet and over any number of lines, or a TRACE vector. All else is judged as CBOR. */
async function readToken(path: string): Promise<Uint8Array | string> {
  const bytes = await readRaw(path);
  try {
    const text = Buffer.from(core((wasm) => wasm.decodeFile(bytes))).toString();
    if (text.trimStart().startsWith("{")) return JSON.parse(text).envelope_b64;
    return /^[\w\s+/=-]+$/.test(text) ? Buffer.from(text, "base64") : bytes;
  } catch {
    return bytes;
  }
}

function describe({ ok, token, proof, message, mismatch }: TokenVerdict): string[] {
  const code = [token, proof].find((outcome) => outcome && outcome !== "valid");
  const unproved =
    ok && proof === null ? ["  No holder proof was given, so whoever copied the token could present it."] : [];
  return [`${mark(ok)} ${message}${code ? ` [${code}]` : ""}`, ...unproved, ...(mismatch ? explain(mismatch) : [])];
}

function explain({ component, expected, observed, cause, changed, added, removed }: TokenMismatch): string[] {
  const drifted = Object.entries({ changed, added, removed }).flatMap(([how, names]) =>
    names.map((name) => `    ${how} ${reveal(name)}`),
  );
  const causes = {
    drift: ["  The catalog drifted:", ...drifted],
    wrong_subject: ["  Wrong subject: this is another server's catalog, with no tool in common with yours."],
    not_observed: ["  The presented catalog is not the one that the issuer observed either, so it explains nothing."],
    unknown: ["  For a tool catalog, give --catalog and --presented to see which tools differ."],
  };
  return [
    `  component ${component}`,
    `  pinned    ${expected}`,
    `  observed  ${observed ?? "nothing"}`,
    ...causes[cause],
  ];
}
