// Lets processes take turns at a file. Node has no flock. The packages on npm notice a dead holder only by a time-out,
// after which two processes can both go ahead.
//
// The mutex is a folder that holds one file, named for the process whose turn it is. Each process prepares such a
// folder and renames it into place. That fails while the folder there is not empty, so only one wins. A dead process's
// file is removed by its name, so a live process never loses its turn that way.
import { createHash, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { hostname } from "node:os";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DefsealError } from "../core/errors.js";
import { errnoOf, labelOf } from "./read.js";
import { realTarget, removeQuietly, writeFailed, writing } from "./write.js";

const PATIENCE_MS = 15_000;
/** Before a call, when nothing is lost by refusing it. A turn takes a few milliseconds. */
const SHORT_PATIENCE_MS = 3000;
const FIRST_PAUSE_MS = 0.5;
const LONGEST_PAUSE_MS = 16;
/** We cannot ask whether a process on another machine is alive. No holder needs nearly this long. */
const FOREIGN_HOLD_MS = 10_000;

const NEVER_CHANGED = new Int32Array(new SharedArrayBuffer(4));
const block = (milliseconds: number): unknown => Atomics.wait(NEVER_CHANGED, 0, 0, milliseconds);

function orEmpty(read: () => string): string {
  try {
    return read();
  } catch {
    return "";
  }
}

/** On Linux, the start time tells a process from a later one with its id; it is "" elsewhere, and "0" for a zombie. */
function startTime(pid: number): string {
  const fields =
    orEmpty(() => fs.readFileSync(`/proc/${pid}/stat`, "latin1"))
      .split(") ")
      .at(-1)
      ?.split(" ") ?? [];
  return fields[0] === "Z" ? "0" : (fields[19] ?? "");
}

const processSpace = hostname() + orEmpty(() => fs.readlinkSync("/proc/self/ns/pid"));
const MACHINE = createHash("sha256").update(processSpace).digest("hex").slice(0, 8);

function isDead(owner: string): boolean {
  const [machine, pid, started] = owner.split("_");
  if (machine !== MACHINE) return false;
  try {
    process.kill(Number(pid), 0);
  } catch (error) {
    return errnoOf(error) === "ESRCH";
  }
  return ![started, ""].includes(startTime(Number(pid)));
}

export class FileMutex {
  readonly #path: string;
  readonly #held: string;
  readonly #owner = [MACHINE, process.pid, startTime(process.pid), randomUUID().slice(0, 8)].join("_");
  /** Our folder while it is not our turn. It is kept, so that taking a turn is one rename. */
  readonly #waiting: string;
  #prepared = false;
  #stuckTurn = "";

  constructor(path: string) {
    this.#path = path;
    this.#held = `${writing(path, () => realTarget(path))}.busy`;
    this.#waiting = `${this.#held}.${this.#owner}`;
  }

  /** Runs `work`, which must not be asynchronous, while no other process runs its own. */
  hold<T>(work: () => T): T {
    try {
      for (const pause of this.#acquire()) block(pause);
    } catch (error) {
      this.close();
      throw writeFailed(this.#path, error);
    }
    try {
      return work();
    } finally {
      this.#release();
    }
  }

  /** The same for asynchronous work. Waiting does not block this process. One call at a time. */
  async holdAwaiting<T>(work: () => Promise<T>): Promise<T> {
    for (const pause of this.#acquire()) await sleep(pause);
    try {
      return await work();
    } finally {
      this.#release();
    }
  }

  close(): void {
    removeQuietly(this.#waiting);
    this.#prepared = false;
  }

  #prepare(): void {
    const [folder, prefix] = [dirname(this.#held), `${basename(this.#held)}.`];
    for (const name of fs.readdirSync(folder)) {
      if (name.startsWith(prefix) && isDead(name.slice(prefix.length))) removeQuietly(join(folder, name));
    }
    // With `recursive`, Node reports a folder that cannot be written as one that does not exist.
    if (!fs.existsSync(this.#waiting)) fs.mkdirSync(this.#waiting);
    fs.writeFileSync(join(this.#waiting, this.#owner), "");
    this.#prepared = true;
  }

  /** Tells one turn from the next. It is empty while nobody has a turn. */
  #turn(): string {
    const held = fs.statSync(this.#held, { bigint: true, throwIfNoEntry: false });
    return held ? `${held.ino} ${held.ctimeNs}` : "";
  }

  /** Fails if whoever has the turn now does not give it up soon, as when that process is suspended. */
  checkFree(): void {
    // This comes before every call, and is several times quicker than asking whose turn it is.
    if (!fs.existsSync(this.#held)) return;
    writing(this.#path, () => {
      const turn = this.#turn();
      if (turn !== "") for (const pause of this.#wait(() => this.#turn() !== turn, SHORT_PATIENCE_MS)) block(pause);
    });
  }

  #tryToAcquire(): boolean {
    try {
      fs.renameSync(this.#waiting, this.#held);
      return true;
    } catch (error) {
      if (errnoOf(error) === "ENOENT") this.#prepare();
      else if (!["ENOTEMPTY", "EEXIST", "EPERM", "EBUSY"].includes(errnoOf(error) ?? "")) throw error;
      return false;
    }
  }

  /** Ends once it is our turn. Until then, it yields the milliseconds to wait. */
  *#acquire(): Generator<number> {
    if (!this.#prepared) this.#prepare();
    // A failed rename costs ten times as much as a look.
    if (!this.#tryToAcquire()) yield* this.#wait(() => !fs.existsSync(this.#held) && this.#tryToAcquire(), PATIENCE_MS);
  }

  *#wait(isOver: () => boolean, patience: number): Generator<number> {
    const deadline = performance.now() + patience;
    for (let attempt = 0; !isOver(); attempt++) {
      // Having waited once for a holder that is stuck, we do not wait for it again.
      const isStuck = this.#stuckTurn !== "" && this.#stuckTurn === this.#turn();
      if (attempt % 8 === 3 || isStuck) this.#evictDeadHolder();
      if ((isStuck && this.#stuckTurn === this.#turn()) || performance.now() > deadline) throw this.#busy();
      // Many waiters that each look often would take the processor from the one whose turn it is.
      yield Math.min(FIRST_PAUSE_MS * 2 ** attempt, LONGEST_PAUSE_MS) * (0.5 + Math.random());
    }
  }

  #busy(): DefsealError {
    this.#stuckTurn = this.#turn();
    const [, pid] = orEmpty(() => fs.readdirSync(this.#held).join()).split("_");
    const problem = `Another process${Number(pid) ? `, ${Number(pid)},` : ""} has been writing ${labelOf(this.#path)} for too long.`;
    const remedy = `If it is suspended, resume or end it. If no other defseal is running, remove ${labelOf(this.#held)}.`;
    return new DefsealError("file_busy", `${problem} ${remedy}`);
  }

  #evictDeadHolder(): void {
    try {
      for (const owner of fs.readdirSync(this.#held)) {
        const abandoned = !owner.startsWith(MACHINE) && Date.now() - fs.statSync(this.#held).ctimeMs > FOREIGN_HOLD_MS;
        if (!abandoned && !isDead(owner)) return;
        fs.unlinkSync(join(this.#held, owner));
      }
      // Windows cannot rename onto an empty folder. This fails if someone has taken a turn meanwhile.
      fs.rmdirSync(this.#held);
    } catch {
      // The holder left, or another process evicted it first.
    }
  }

  #release(): void {
    try {
      fs.renameSync(this.#held, this.#waiting);
    } catch {
      // A full disk can refuse the rename, but not this.
      removeQuietly(join(this.#held, this.#owner));
      this.#prepared = false;
    }
  }
}

/** Runs `work` during our turn at `path`, and leaves nothing behind. */
export function exclusively<T>(path: string, work: () => T): T {
  const mutex = new FileMutex(path);
  try {
    return mutex.hold(work);
  } finally {
    mutex.close();
  }
}

export function exclusivelyAwaiting<T>(path: string, work: () => Promise<T>): Promise<T> {
  const mutex = new FileMutex(path);
  return mutex.holdAwaiting(work).finally(() => mutex.close());
}
