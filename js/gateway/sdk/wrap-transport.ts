// The official SDK's transport, typed by its shape so that 1.x and 2.x both fit and neither is a dependency.

export interface TransportLike {
  start(): Promise<void>;
  send(message: never, options?: never): Promise<void>;
  close(): Promise<void>;
  onmessage?: ((message: never, extra?: never) => void) | undefined;
  onerror?: ((error: Error) => void) | undefined;
  onclose?: (() => void) | undefined;
}

/** @internal */
export interface AnyTransport {
  start(): Promise<void>;
  send(message: unknown, options?: unknown): Promise<void>;
  close(): Promise<void>;
  onmessage?: ((message: unknown, extra?: unknown) => void) | undefined;
  onerror?: ((error: Error) => void) | undefined;
  onclose?: (() => void) | undefined;
}

/**
 * `own`, with every other member coming live from `inner`: its session id, `pid`, `stderr` and the SDK's symbols. It
 * stays a plain object, or SDK 2.x would probe a second copy of a stdio transport, around us.
 * @internal
 */
export function wrapTransport<Transport extends TransportLike>(inner: Transport, own: AnyTransport): Transport {
  const isOwn = (key: string | symbol): boolean => key in own || key === "_dispose";
  return new Proxy(own, {
    has: (_, key) => key in own || (!isOwn(key) && key in inner),
    set: (_, key, value) => Reflect.set(isOwn(key) ? own : inner, key, value),
    get(_, key) {
      if (isOwn(key)) return Reflect.get(own, key);
      const value: unknown = Reflect.get(inner, key);
      return typeof value === "function" ? value.bind(inner) : value;
    },
  }) as unknown as Transport;
}
