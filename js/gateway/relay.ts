// A guard with a server behind it. `run` has one; `serve` has one for each session.
import { type DefsealError, summarised } from "../core/errors.js";
import type { Noticed } from "../core/generated.js";
import type { Pace } from "../transport/pace.js";
import type { Connect, HttpAnswer, Upstream } from "../transport/upstream.js";
import { GuardedConnection, type ToHost } from "./connection.js";
import type { Ledger } from "./ledger.js";
import type { Machine } from "./machines.js";

/** What came with the event that an effect follows from. */
interface Cause {
  bytes?: Uint8Array;
  /** The request on whose HTTP response it came. */
  stream?: string | null;
  http?: HttpAnswer | undefined;
}

export interface HostMessage extends Pick<ToHost, "requestId" | "isResponse"> {
  bytes: Uint8Array;
  /** How the server answered over HTTP, if that was a refusal. */
  http?: HttpAnswer | undefined;
}

export interface HostSide {
  send(message: HostMessage): void;
  /** Set while the host is not keeping up. */
  backlog(): Promise<unknown> | undefined;
  /** Set if the server must take turns with others. */
  pace?: Pace;
  drift(drift: Noticed): void;
  /** The server is gone, and every request has had its answer. */
  closed(error: DefsealError): void;
  settled?(): void;
  /** A request was cancelled, and will have no response. */
  abandon?(requestId: string): void;
  /** The host's own headers for a request, to send in place of those that the guard derives. */
  headersFor?(requestId: string): [string, string][] | undefined;
}

const forModel = ({ code, summary }: DefsealError): string => `[${code}] ${summary}`;

export class Relay {
  readonly guard: GuardedConnection<Cause>;
  readonly upstream: Upstream;

  constructor(machine: Machine, ledger: Ledger, connect: Connect, host: HostSide) {
    const bytesOf = (text: string | null, cause: Cause | undefined): Uint8Array =>
      (text === null && cause?.bytes) || Buffer.from(text ?? "");
    const closed = (error: DefsealError): void => {
      this.guard.close(forModel(error));
      host.closed(error);
    };
    const { pace } = host;
    const charge = (work: () => void): void => (pace ? pace.charge(work) : work());
    this.upstream = connect({
      pace,
      message: (bytes, stream, http) => charge(() => this.guard.message("server", bytes, { bytes, stream, http })),
      tooLarge: (start, end) => this.guard.tooLarge("server", start, end),
      isAwaited: (requestId) => this.guard.isAwaited(requestId),
      backlog: () => host.backlog(),
      failed: (requestId, error, http) => {
        // A server of the handshake era refuses a host's probe for the stateless one with 400, which is no fault.
        if (http?.status !== 400) ledger.notice(error);
        if (requestId !== null) this.guard.failed(requestId, forModel(error), { http });
      },
      sessionEnded: ({ text }) => {
        if (this.guard.renewsSessions) this.guard.sessionEnded(typeof text === "string" ? Buffer.from(text) : text);
        else closed(summarised("server_exited", "The server has ended the session", ". Connect again."));
      },
      closed,
    });
    this.guard = new GuardedConnection<Cause>(machine, ledger, {
      toServer: ({ text, requestId, headers, opensSession, mayRepeat = false }, cause) => {
        const own = requestId === null ? undefined : host.headersFor?.(requestId);
        this.upstream.send({ text: bytesOf(text, cause), requestId, headers: own ?? headers, opensSession, mayRepeat });
      },
      toHost: ({ text, requestId, isResponse }, cause) =>
        host.send({
          bytes: bytesOf(text, cause),
          requestId: requestId ?? cause?.stream ?? null,
          isResponse,
          http: cause?.http,
        }),
      abandon: (requestId) => {
        this.upstream.abandon?.(requestId);
        host.abandon?.(requestId);
      },
      drift: (drift) => host.drift(drift),
      settled: () => host.settled?.(),
    });
  }

  fromHost(bytes: Uint8Array): void {
    this.guard.message("host", bytes, { bytes });
  }

  async close(): Promise<void> {
    this.guard.close("The gateway is closing");
    await this.upstream.close();
  }
}
