/** How much of each end of a refused message is kept, to find its id in. */
const KEPT_END = 1024;
const NOTHING = Buffer.alloc(0);

/** A message that is arriving piece by piece. Once it is refused, only its two ends are kept. */
export class Parts {
  /** Of all that has arrived, kept or not. */
  length = 0;
  #parts: Buffer[] = [];

  add(part: Buffer): void {
    this.length += part.length;
    this.#parts.push(part);
  }

  whole(): Buffer {
    return this.#parts.length > 1 ? Buffer.concat(this.#parts, this.length) : (this.#parts[0] ?? NOTHING);
  }

  /** Lets go of all but the start and the latest end, and returns those. A short message is both its ends. */
  keepEnds(): [start: Buffer, end: Buffer] {
    if (this.length <= 2 * KEPT_END) return [this.whole(), this.whole()];
    const start = Buffer.concat(this.#parts, KEPT_END);
    let end = NOTHING;
    while (end.length < KEPT_END)
      end = Buffer.concat([(this.#parts.pop() ?? start).subarray(end.length - KEPT_END), end]);
    this.#parts = [start, end];
    return [start, end];
  }
}
