// A ledger on disk. This side only watches the lock's file, and keeps the log's timer running.
import { statSync } from "node:fs";
import type { OpenLog } from "../api/open-log.js";
import type { LedgerOptions, Notice } from "../core/generated.js";
import { withHome } from "../core/home.js";
import { secrets } from "../core/secrets.js";
import { validate } from "../core/validator.js";
import { clock } from "../store/clock.js";
import { Ledger, type OnNotice } from "./ledger.js";

/** Often enough that an approval takes effect before the person is back in their editor. */
const POLL_MS = 250;

/** Changes whenever the file does. */
function stampOf(path: string): string {
  try {
    const { ino, size, mtimeNs, ctimeNs } = statSync(path, { bigint: true });
    return [ino, size, mtimeNs, ctimeNs].join();
  } catch {
    return "";
  }
}

export class FileLedger extends Ledger {
  readonly #log: OpenLog | undefined;
  readonly #poll: NodeJS.Timeout;

  constructor(options: LedgerOptions, log: OpenLog | undefined, onNotice: OnNotice) {
    // Taken before the lock is read, so that a change in between is not missed.
    let stamp = stampOf(options.start.setup.lock);
    const handle = secrets().derive((known, wasm) =>
      withHome((home) =>
        wasm.Ledger.open(
          options,
          home,
          log?.handle.use((inner) => inner.share()),
          known,
          clock,
          { validate },
        ),
      ),
    );
    super(handle, onNotice);
    this.#log = log;
    this.afterStep(handle.use((ledger) => ledger.takeNotices()));
    this.#poll = setInterval(() => {
      const earlier = stamp;
      stamp = stampOf(options.start.setup.lock);
      if (stamp === earlier) return;
      this.update((ledger) => ledger.reload());
      for (const watcher of this.watchers) watcher();
    }, POLL_MS).unref();
  }

  get hasPin(): boolean {
    return this.handle.use((ledger) => ledger.hasPin());
  }

  override afterStep(notices: Notice[]): void {
    this.#log?.scheduleCheckpoint();
    super.afterStep(notices);
  }

  override close(): void {
    clearInterval(this.#poll);
    super.close();
  }
}
