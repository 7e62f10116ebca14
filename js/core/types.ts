import type { Change, Profile, ScanFinding } from "./generated.js";

export type {
  CatalogDigest,
  Change,
  Detail,
  Finding,
  JsonValue,
  Kind,
  Level,
  Profile,
  Risk,
  ScanFinding,
  ScanRule,
  Severity,
  Stops,
} from "./generated.js";

/** JSON text, as a string or as UTF-8, or a parsed value. A string is always read as JSON text. */
export type JsonInput = string | Uint8Array | object | number | boolean | null;

/** A key's content, not its path: PEM, JWK or hex as text or bytes, 32 raw bytes, or a JWK as a value. */
export type KeyInput = string | Uint8Array | object;

export interface DigestOptions {
  /** `full` by default, which covers every member. */
  profile?: Profile;
}

export interface CatalogDiff {
  /** Worst first. */
  changes: Change[];
}

export interface CatalogScan {
  /** `high` ones first. */
  findings: ScanFinding[];
}
