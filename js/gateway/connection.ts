// Drives the core's guard for one connection: it feeds it messages and the time, and carries out what it says.

import type { Effect, Noticed, Step } from "../core/generated.js";
import type { CoreObject, Handle } from "../core/instance.js";
import type { Ledger } from "./ledger.js";
import type { Machine } from "./machines.js";

export type ToServer = Extract<Effect, { to: "server" }> & { mayRepeat?: boolean };
export type ToHost = Extract<Effect, { to: "host" }>;

/** `cause` is whatever the driver passed along with the event that led to this. */
export interface Ports<Cause> {
  toServer(effect: ToServer, cause: Cause | undefined): void;
  toHost(effect: ToHost, cause: Cause | undefined): void;
  abandon(requestId: string): void;
  drift(drift: Noticed): void;
  /** Called when the effects so far have been carried out. */
  settled?(): void;
}

type Guard = CoreObject<"Machine">;
/** The wall clock and the monotonic one. */
type Now = [number, number];

let clockOffset = 0;

/** Milliseconds that never go back. Unlike `performance.now()`, they also count the time that a laptop was asleep. */
function steadyNow(): number {
  const monotonic = performance.now();
  clockOffset = Math.max(clockOffset, Date.now() - monotonic);
  return monotonic + clockOffset;
}

export class GuardedConnection<Cause> {
  readonly #guard: Handle<Guard>;
  readonly #ledger: Ledger;
  readonly #ports: Ports<Cause>;
  /** Effects wait here in order. A port may answer at once, and the effects of that answer must come after these. */
  readonly #due: [Effect, Cause | undefined][] = [];
  #isDraining = false;
  #isClosed = false;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #timerDue = Number.POSITIVE_INFINITY;

  constructor(machine: Machine, ledger: Ledger, ports: Ports<Cause>) {
    this.#guard = machine(ledger);
    this.#ledger = ledger;
    this.#ports = ports;
    ledger.watchers.add(this.#takeLock);
    this.#takeLock();
  }

  readonly #takeLock = (): void => this.#run((guard, now) => guard.takeLock(...now));

  message(from: "host" | "server", bytes: Uint8Array, cause: Cause): void {
    this.#run((guard, now) => guard.message(...now, from === "host", bytes), cause);
  }

  tooLarge(from: "host" | "server", start: Uint8Array, end: Uint8Array): void {
    this.#run((guard, now) => guard.tooLarge(...now, from === "host", start, end));
  }

  /** `why` goes to the host, so it must hold nothing that a server chose. */
  failed(requestId: string, why: string, cause?: Cause): void {
    this.#run((guard, now) => guard.failed(...now, requestId, why), cause);
  }

  get renewsSessions(): boolean {
    return !this.#isClosed && this.#guard.use((guard) => guard.renewsSessions());
  }

  sessionEnded(lost: Uint8Array): void {
    this.#run((guard, now) => guard.sessionEnded(...now, lost));
  }

  abandoned(requestId: string): void {
    this.#run((guard, now) => guard.abandoned(...now, requestId, true));
  }

  /** As `abandoned`, where the server needs no word of it. */
  forgotten(requestId: string): void {
    this.#run((guard, now) => guard.abandoned(...now, requestId, false));
  }

  isAwaited(requestId: string): boolean {
    return !this.#isClosed && this.#guard.use((guard) => guard.isAwaited(requestId));
  }

  get isHolding(): boolean {
    return !this.#isClosed && this.#guard.use((guard) => guard.isHolding());
  }

  get isBusy(): boolean {
    return !this.#isClosed && this.#guard.use((guard) => guard.isBusy());
  }

  /** Fails every open request, and takes no more events. */
  close(why: string): void {
    this.#run((guard, now) => guard.closed(...now, why));
    this.discard();
  }

  /** Takes no more events, and answers nothing. */
  discard(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    clearTimeout(this.#timer);
    this.#ledger.watchers.delete(this.#takeLock);
    this.#guard.free();
  }

  #run(event: (guard: Guard, now: Now) => Step, cause?: Cause): void {
    if (this.#isClosed) return;
    const now = steadyNow();
    const step = this.#guard.use((guard) => event(guard, [Date.now(), now]));
    const { effects, repeatable = [], notices = [], drifts = [], wakeAt } = step;
    if (wakeAt !== null && wakeAt < this.#timerDue) this.#wakeAt(wakeAt, now);
    for (const effect of effects) {
      const mayRepeat = effect.to === "server" && effect.requestId !== null && repeatable.includes(effect.requestId);
      this.#due.push([mayRepeat ? Object.assign(effect, { mayRepeat }) : effect, cause]);
    }
    this.#ledger.afterStep(notices);
    for (const drift of drifts) this.#ports.drift(drift);
    if (!this.#isDraining) this.#drain();
  }

  #drain(): void {
    this.#isDraining = true;
    try {
      for (let next = this.#due.shift(); next; next = this.#due.shift()) {
        const [effect, cause] = next;
        if (effect.to === "server") this.#ports.toServer(effect, cause);
        else if (effect.to === "host") this.#ports.toHost(effect, cause);
        else this.#ports.abandon(effect.requestId);
      }
    } finally {
      this.#isDraining = false;
    }
    this.#ports.settled?.();
  }

  /** An early tick does no harm, so the timer is only ever brought forward. */
  #wakeAt(time: number, now: number): void {
    clearTimeout(this.#timer);
    this.#timerDue = time;
    this.#timer = setTimeout(
      () => {
        this.#timerDue = Number.POSITIVE_INFINITY;
        this.#run((guard, later) => guard.tick(...later));
      },
      time - now + 1,
    );
  }
}
