// What `defseal inspect` writes into its copy of the page.
import type { Change } from "../core/types.js";

/** What gateways have withheld of one server. */
export interface Upgrade {
  server: string;
  lock: string;
  changes: Change[];
  /** Approves exactly those changes. There is none if none of them can be approved. */
  command: string | null;
}

export interface Pending {
  /** Highest risk first. */
  upgrades: Upgrade[];
  /** Why the state of some server could not be read. */
  unreadable: string[];
  /** When this was gathered, in ISO 8601. */
  time: string;
}

export interface Preloaded {
  files: { name: string; path: string | undefined; base64: string }[];
  /** Set if no files were named. */
  pending?: Pending | undefined;
}
