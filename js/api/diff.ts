import { toBytes } from "../core/input.js";
import { core } from "../core/instance.js";
import type { CatalogDiff, JsonInput } from "../core/types.js";

/**
 * What changed between two catalogs, graded, worst first. A tool with no digest is a critical change, not an error.
 *
 * @example diffCatalogs(approved, served).changes.filter(({ severity }) => severity !== "equivalent")
 * @throws {DefsealError} if either is no catalog.
 */
export function diffCatalogs(before: JsonInput, after: JsonInput): CatalogDiff {
  const [old, current] = [toBytes(before), toBytes(after)];
  return { changes: core((wasm) => wasm.diffCatalogs(old, current, "catalog")) };
}
