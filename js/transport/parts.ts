/** How much of each end of a refused message is kept, to find its id in. */
const KEPT_END = 1024;
/** A part takes a few hundred bytes besides its own. So each run of this many is joined, unless its parts are large. */
const RUN_PARTS = 256;
const LARGE_RUN_BYTES = 2 ** 20;
const NOTHING = Buffer.alloc(0);

/** A message that is arriving piece by piece. Once it is refused, only its two ends are kept. */
export class Parts {
  /** Of all that has arrived, kept or not. */
  length = 0;
  #parts: Buffer[] = [];
  /** The index and the offset at which the current run starts. */
  #run = { index: 0, offset: 0 };

  add(part: Buffer): void {
    this.length += part.length;
    if (this.#parts.push(part) - this.#run.index < RUN_PARTS) return;
    if (this.length - this.#run.offset < LARGE_RUN_BYTES)
      this.#parts.push(Buffer.concat(this.#parts.splice(this.#run.index)));
    this.#startRun();
  }

  #startRun(): void {
    this.#run = { index: this.#parts.length, offset: this.length };
  }

  start(atMost: number): Buffer {
    return Buffer.concat(this.#parts, Math.min(this.length, atMost));
  }

  whole(): Buffer {
    return this.#parts.length > 1 ? Buffer.concat(this.#parts, this.length) : (this.#parts[0] ?? NOTHING);
  }

  /** Lets go of all but the start and the latest end, and returns those. A short message is both its ends. */
  keepEnds(): [start: Buffer, end: Buffer] {
    if (this.length <= 2 * KEPT_END) return [this.whole(), this.whole()];
    const start = this.start(KEPT_END);
    let end = NOTHING;
    while (end.length < KEPT_END)
      end = Buffer.concat([(this.#parts.pop() ?? start).subarray(end.length - KEPT_END), end]);
    this.#parts = [start, end];
    this.#startRun();
    return [start, end];
  }
}
