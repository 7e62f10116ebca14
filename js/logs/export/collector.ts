// Delivers lines to an OTLP/HTTP collector. When `deliver` returns, the collector has accepted every one.
import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { DefsealError } from "../../core/errors.js";
import { core, reveal } from "../../core/instance.js";
import { causeOf, errnoOf } from "../../store/read.js";
import { contentOf, isOk, readBody } from "../../transport/body.js";
import { agentFor, USER_AGENT } from "../../transport/proxy.js";
import { askedMs } from "../../transport/retry.js";
import type { Destination } from "./settings.js";

/** The statuses that the OTLP specification lets a client retry. */
const RETRYABLE = [429, 502, 503, 504];
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 30_000;
/** Without `--follow`: a quarter of a minute, unless the collector names longer pauses. */
const MAX_RETRIES = 6;
const LONGEST_ASKED_MS = 300_000;
const LF = 0x0a;

/** `later` may work unchanged. `smaller` means that some or all of the records were refused as they came. */
type Outcome = "accepted" | { try: "later" | "smaller"; why: string; pauseMs?: number | undefined };

function parsed(
  body: Buffer,
): { partialSuccess?: { rejectedLogRecords?: unknown; errorMessage?: unknown }; message?: unknown } | undefined {
  try {
    return body.length === 0 ? {} : (JSON.parse(body.toString()) ?? {});
  } catch {
    return undefined;
  }
}

const quoted = (message: unknown): string =>
  typeof message === "string" && message ? ` ("${reveal(message.slice(0, 200))}")` : "";

export class Collector {
  readonly #to: Destination;
  readonly #logId: string;
  readonly #agent: http.Agent;
  readonly #isPatient: boolean;
  readonly #warn: (message: string) => void;

  /** One that `isPatient` never gives up on what may still work. */
  constructor(to: Destination, logId: string, isPatient: boolean, warn: (message: string) => void) {
    this.#to = to;
    this.#logId = logId;
    this.#agent = agentFor(to.url);
    this.#isPatient = isPatient;
    this.#warn = warn;
  }

  async deliver(lines: Buffer): Promise<void> {
    for (let retries = 0; ; retries++) {
      const outcome = await this.#post(lines);
      if (outcome === "accepted") return;
      // A partial success does not say which records were refused, and the same request must not be sent again.
      // Each half is a new request, and halving ends at the one record that the collector will not take.
      const middle = lines.lastIndexOf(LF, lines.length >> 1) + 1 || lines.indexOf(LF) + 1;
      if (outcome.try === "smaller" && middle > 0 && middle < lines.length) {
        await this.deliver(lines.subarray(0, middle));
        return this.deliver(lines.subarray(middle));
      }
      const isLast = outcome.try === "smaller" || retries >= MAX_RETRIES;
      if (isLast && !this.#isPatient) throw this.#failure(outcome.why);
      const backoff = Math.min(FIRST_PAUSE_MS * 2 ** retries, LONGEST_PAUSE_MS) * (0.75 + Math.random() / 2);
      const pause = Math.max(Math.min(outcome.pauseMs ?? 0, LONGEST_ASKED_MS), backoff);
      this.#warn(`${this.#to.url.origin} ${outcome.why}. Trying again in ${(pause / 1000).toFixed(1)} s.`);
      await sleep(pause);
    }
  }

  #failure(why: string): DefsealError {
    return new DefsealError(
      "export_failed",
      `${this.#to.url.origin} ${why}. Nothing is lost: the next export goes on from there.`,
    );
  }

  async #post(lines: Buffer): Promise<Outcome> {
    const { url, headers, timeoutMs, isGzipped, tls, resource } = this.#to;
    const json = core((wasm) => wasm.otlpRequest(lines, this.#logId, resource));
    const own = {
      "content-type": "application/json",
      "user-agent": USER_AGENT,
      ...(isGzipped && { "content-encoding": "gzip" }),
    };
    const options = {
      method: "POST",
      headers: { ...headers, ...own },
      agent: this.#agent,
      signal: AbortSignal.timeout(timeoutMs),
      ...tls,
    };
    let response: http.IncomingMessage;
    let body: Buffer;
    try {
      const request = (url.protocol === "https:" ? https : http).request(url, options);
      [response] = await once(request.on("error", () => {}).end(isGzipped ? gzipSync(json) : json), "response");
      body = await readBody(response, contentOf(response));
    } catch (error) {
      if (errnoOf(error)?.startsWith("ERR_INVALID_"))
        throw this.#failure("cannot be sent the headers in OTEL_EXPORTER_OTLP_HEADERS");
      return {
        try: "later",
        why: options.signal.aborted ? "did not answer in time" : `cannot be reached: ${causeOf(error)}`,
      };
    }
    return this.#judge(response, body);
  }

  #judge(response: http.IncomingMessage, body: Buffer): Outcome {
    const [status, answer] = [response.statusCode ?? 0, parsed(body)];
    const why = `answered HTTP ${status}${quoted(answer?.message)}`;
    if (RETRYABLE.includes(status)) return { try: "later", why, pauseMs: askedMs(response.headers["retry-after"]) };
    if (status === 413) return { try: "smaller", why };
    if (!isOk(response)) throw this.#failure(why);
    // A sign-in page also answers 200.
    if (!answer) throw this.#failure("answered with something that is not OTLP JSON");
    const { rejectedLogRecords: rejected, errorMessage } = answer.partialSuccess ?? {};
    if (Number(rejected) > 0) return { try: "smaller", why: `refused a record${quoted(errorMessage)}` };
    if (quoted(errorMessage))
      this.#warn(`${this.#to.url.origin} took the records, with a remark${quoted(errorMessage)}.`);
    return "accepted";
  }
}
