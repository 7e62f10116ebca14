import type { Caller, Noticed } from "../../core/generated.js";
import { Pace } from "../../transport/pace.js";
import type { Connect } from "../../transport/upstream.js";
import type { Ledger } from "../ledger.js";
import type { Machine } from "../machines.js";
import { Relay } from "../relay.js";
import type { OpenLink } from "./mount.js";

/** Gives each channel a relay of its own to one server. */
export function linksTo(
  connect: Connect,
  machineFor: (caller: Caller) => Machine,
  ledger: Ledger,
  drift: (drift: Noticed) => void,
): OpenLink {
  const pace = new Pace();
  return (caller, host) => {
    let isClosing = false;
    const relay = new Relay(
      machineFor(caller),
      ledger,
      (events) => connect(events, caller.authorization ?? undefined),
      {
        send: (message) => host.send(message),
        backlog: () => pace.backlog ?? host.backlog(),
        pace,
        headersFor: (requestId) => host.headersFor?.(requestId),
        abandon: (requestId) => host.abandon?.(requestId),
        closed: (error) => {
          if (!isClosing) ledger.notice(error);
          host.closed(error);
        },
        drift,
      },
    );
    return {
      fromHost: (bytes) => pace.charge(() => relay.fromHost(bytes)),
      abandoned: (requestId) => relay.guard.abandoned(requestId),
      forgotten: (requestId) => relay.guard.forgotten(requestId),
      backlog: () => relay.upstream.backlog?.() ?? pace.backlog,
      inNextTurn: (work) => void pace.chargeLater(work),
      close: () => {
        isClosing = true;
        return relay.close();
      },
    };
  };
}
