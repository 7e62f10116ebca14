// Drives a signer from inside a server of the official SDK.
import { DefsealError } from "../../core/errors.js";
import { encodeText } from "../../core/input.js";
import type { JsonInput } from "../../core/types.js";
import { GuardedConnection } from "../connection.js";
import { valueLedger } from "../ledger.js";
import type { Machine } from "../machines.js";
import type { AnyTransport } from "./wrap-transport.js";

/** A message on its way through, with what came beside it. */
interface Cause {
  message: unknown;
  extra: unknown;
}

export function signingTransport(inner: AnyTransport, machine: Machine, lock: JsonInput | undefined): AnyTransport {
  const ledger = valueLedger(lock, ({ code, message }) =>
    queueMicrotask(() => outer.onerror?.(new DefsealError("invalid_message", `[${code}] ${message}`))),
  );
  /** What came with each open request, such as its credentials. Our own listing goes with those of the latest. */
  const extras = new Map<string | null, unknown>();
  let latestExtra: unknown;
  let sent: Promise<void> = Promise.resolve();

  const connection = new GuardedConnection<Cause>(machine, ledger, {
    toServer({ text, requestId }, cause) {
      if (text === null) outer.onmessage?.(cause?.message, cause?.extra);
      else outer.onmessage?.(JSON.parse(text), extras.has(requestId) ? extras.get(requestId) : latestExtra);
    },
    toHost({ text, requestId, isResponse }, cause) {
      if (isResponse) extras.delete(requestId);
      const related = isResponse || requestId === null ? undefined : { relatedRequestId: JSON.parse(requestId) };
      sent = text === null ? inner.send(cause?.message, cause?.extra) : inner.send(JSON.parse(text), related);
      sent.catch((error: Error) => text !== null && outer.onerror?.(error));
    },
    abandon: (requestId) => void extras.delete(requestId),
    drift: () => {},
  });

  const pass = (from: "host" | "server", message: unknown, extra: unknown): void =>
    connection.message(from, encodeText(JSON.stringify(message)), { message, extra });
  const { onmessage, onerror, onclose } = inner;
  const outer: AnyTransport = {
    onmessage,
    onerror,
    onclose,
    close: () => inner.close(),
    send(message, extra) {
      sent = Promise.resolve();
      pass("server", message, extra);
      return sent;
    },
    start: () => inner.start(),
  };
  inner.onerror = (error) => outer.onerror?.(error);
  inner.onmessage = (message, extra) => {
    const { id, method } = message as { id?: unknown; method?: unknown };
    if (id !== undefined && method !== undefined) {
      extras.set(JSON.stringify(id), extra);
      latestExtra = extra;
    }
    pass("host", message, extra);
  };
  inner.onclose = () => {
    // A transport may close while it is being sent its last message.
    queueMicrotask(() => {
      connection.discard();
      ledger.close();
    });
    outer.onclose?.();
  };
  return outer;
}
