import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import { DefsealError, summarised } from "../core/errors.js";
import { reveal } from "../core/instance.js";
import { redact, rememberLikelySecrets, rememberSecret } from "../core/secrets.js";
import { causeOf, errnoOf } from "../store/read.js";
import { type ServerProcess, startServer } from "./child.js";
import { backlogOf, messageTooLarge, readLines, writeLine } from "./lines.js";
import type { Outgoing, StdioServer, Upstream, UpstreamEvents } from "./upstream.js";

const KEPT_STDERR_BYTES = 8192;
const SHOWN_STDERR_LINES = 12;
/**
 * How often to look for more output after the server exits. Waiting for its pipes to close is not enough, because a
 * process that it started may hold them open.
 */
const DRAIN_MS = 100;
/** The host may never read that output, and such a process may never stop writing. */
const LONGEST_DRAIN_MS = 30_000;
/** More than a host's messages can come to, since we stop reading those sooner. */
const MAX_UNSENT = 256 * 2 ** 20;

export class StdioUpstream implements Upstream {
  readonly process: ServerProcess;
  readonly #events: UpstreamEvents;
  #stderr = Buffer.alloc(0);

  constructor(server: StdioServer, events: UpstreamEvents, sharesStderr: boolean) {
    this.#events = events;
    rememberLikelySecrets(process.env, server.args);
    for (const [name, value] of Object.entries(server.env ?? {})) rememberSecret(value, name);
    try {
      this.process = startServer(server, sharesStderr);
    } catch (error) {
      throw cannotStart(server, error);
    }
    const { child } = this.process;
    const line = (bytes: Buffer): void => events.message(bytes, null);
    const onTooLarge = events.tooLarge
      ? { tooLarge: events.tooLarge }
      : { overflow: () => events.failed(null, messageTooLarge()) };
    if (child.stdout) readLines(child.stdout, { line, ...onTooLarge }, () => events.backlog?.());
    child.stderr?.on("data", (chunk: Buffer) => {
      this.#stderr = Buffer.concat([this.#stderr, chunk]).subarray(-KEPT_STDERR_BYTES);
    });
    child.on("error", (error) => events.closed(cannotStart(server, error)));
    const onExit = (status: number | null, signal: string | null): void => {
      const report = (): void => {
        clearInterval(timer);
        child.off("close", report);
        const how = signal ? `was ended by ${signal}` : `exited with status ${status}`;
        const rest = `. Run its command by hand to see why.${this.lastWords()}`;
        events.closed(summarised("server_exited", `The server ${how} before it had answered`, rest));
      };
      // The server's last output may still be unread. Report the exit only once no more is arriving.
      let read = -1;
      const deadline = performance.now() + LONGEST_DRAIN_MS;
      const timer = setInterval(() => {
        const { bytesRead } = child.stdout as Socket;
        if ((bytesRead === read && !child.stdout?.isPaused()) || performance.now() > deadline) report();
        read = bytesRead;
      }, DRAIN_MS);
      child.once("close", report);
    };
    // One that had a head start may have exited already.
    if (child.exitCode === null && child.signalCode === null) child.on("exit", onExit);
    else onExit(child.exitCode, child.signalCode);
  }

  get unsent(): number {
    return this.process.child.stdin?.writableLength ?? 0;
  }

  send({ text, requestId }: Outgoing): void {
    const { stdin } = this.process.child;
    if (this.unsent > MAX_UNSENT)
      this.#events.failed(requestId, summarised("server_timeout", "The server has stopped reading", ". Restart it."));
    else if (stdin?.writable) writeLine(stdin, typeof text === "string" ? Buffer.from(text) : text);
  }

  backlog(): Promise<void> | undefined {
    const { stdin } = this.process.child;
    return stdin ? backlogOf(stdin) : undefined;
  }

  /** The end of the server's stderr, to add to a message. */
  lastWords(): string {
    const lines = redact(this.#stderr.toString()).split(/\r?\n/);
    // A first line that was cut may hold half of a secret, which would not be recognised.
    if (this.#stderr.length === KEPT_STDERR_BYTES) lines.shift();
    const shown = lines.filter((line) => line.trim()).slice(-SHOWN_STDERR_LINES);
    return shown.length === 0
      ? ""
      : `\nIts stderr ended with:${shown.map((line) => `\n  | ${reveal(line.slice(0, 300))}`).join("")}`;
  }

  close(): Promise<void> {
    return this.process.stop();
  }
}

function cannotStart({ command, cwd }: StdioServer, error: unknown): DefsealError {
  const [program = "", ...rest] = command.split(" ");
  let advice = `${causeOf(error)}. Check that it is a program that you may run.`;
  if (cwd !== undefined && !existsSync(cwd)) advice = `its folder ${reveal(cwd)} does not exist. Correct "cwd".`;
  else if (errnoOf(error) === "ENOENT") {
    const remedy =
      rest.length > 0 ? "Give the program and each argument as separate words." : "Install it, or give its full path.";
    advice = `there is no such command. ${remedy}`;
  }
  return new DefsealError(
    "command_not_found",
    `Cannot start "${reveal(program)}${rest.length > 0 ? " …" : ""}": ${advice}`,
    {
      summary: "The server's command cannot be started",
    },
  );
}
