// Where and how to export, from `--otlp` and OpenTelemetry's standard variables.
import { DefsealError } from "../../core/errors.js";
import { rememberSecret } from "../../core/secrets.js";
import { readBytes } from "../../store/read.js";
import { VERSION } from "../../version.js";

export interface Destination {
  url: URL;
  headers: Record<string, string>;
  timeoutMs: number;
  isGzipped: boolean;
  tls: Partial<Record<"ca" | "cert" | "key", Buffer>>;
  resource: Record<string, string>;
  /** Set if the variables ask for a protocol other than ours. */
  otherProtocol: string | undefined;
}

const DEFAULT_ENDPOINT = "http://localhost:4318";
const DEFAULT_TIMEOUT_MS = 10_000;

/** The variable for logs goes before the one for all signals. An empty one counts as unset. */
const setting = (name: string): string | undefined =>
  process.env[`OTEL_EXPORTER_OTLP_LOGS_${name}`] || process.env[`OTEL_EXPORTER_OTLP_${name}`] || undefined;

/** No message quotes the list, since it may hold a token. */
function pairsIn(list: string | undefined, variable: string): Record<string, string> {
  const pair = (item: string): [string, string] => {
    const [, name, value] = /^\s*([^\s=]+)\s*=(.*)$/.exec(item) ?? [];
    try {
      if (name !== undefined && value !== undefined) return [name, decodeURIComponent(value.trim())];
    } catch {
      // A percent sign that starts no escape.
    }
    throw new DefsealError(
      "invalid_config",
      `${variable} is not a list of NAME=VALUE, with commas between and values percent-encoded. Correct it.`,
    );
  };
  return Object.fromEntries(
    (list ?? "")
      .split(",")
      .filter((item) => item.trim())
      .map(pair),
  );
}

function urlOf(given: string | undefined): URL {
  const exact = given === undefined ? process.env.OTEL_EXPORTER_OTLP_LOGS_ENDPOINT : undefined;
  const text = exact || given || process.env.OTEL_EXPORTER_OTLP_ENDPOINT || DEFAULT_ENDPOINT;
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text))
    throw new DefsealError(
      "invalid_argument",
      `The collector's address is not an http:// or https:// URL. Give one such as ${DEFAULT_ENDPOINT}.`,
    );
  const url = new URL(text);
  if (!exact) url.pathname = `${url.pathname.replace(/(\/v1\/logs)?\/?$/, "")}/v1/logs`;
  rememberSecret(url.password, "password");
  return url;
}

export function destinationOf(given: string | undefined): Destination {
  const headers = pairsIn(setting("HEADERS"), "OTEL_EXPORTER_OTLP_HEADERS");
  for (const [name, value] of Object.entries(headers)) rememberSecret(value, name);
  const paths = { ca: setting("CERTIFICATE"), cert: setting("CLIENT_CERTIFICATE"), key: setting("CLIENT_KEY") };
  const { OTEL_RESOURCE_ATTRIBUTES, OTEL_SERVICE_NAME } = process.env;
  const [timeoutMs, protocol] = [Number(setting("TIMEOUT")), setting("PROTOCOL")];
  return {
    url: urlOf(given),
    headers,
    timeoutMs: timeoutMs > 0 ? Math.min(Math.ceil(timeoutMs), 2 ** 31 - 1) : DEFAULT_TIMEOUT_MS,
    isGzipped: setting("COMPRESSION")?.toLowerCase() === "gzip",
    tls: Object.fromEntries(
      Object.entries(paths).flatMap(([option, path]) => (path ? [[option, readBytes(path)]] : [])),
    ),
    resource: {
      "service.name": "defseal",
      "service.version": VERSION,
      ...pairsIn(OTEL_RESOURCE_ATTRIBUTES, "OTEL_RESOURCE_ATTRIBUTES"),
      ...(OTEL_SERVICE_NAME && { "service.name": OTEL_SERVICE_NAME }),
    },
    otherProtocol: protocol === "http/json" ? undefined : protocol,
  };
}
