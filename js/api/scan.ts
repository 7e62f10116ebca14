import { toBytes } from "../core/input.js";
import { core } from "../core/instance.js";
import type { CatalogScan, JsonInput } from "../core/types.js";

/**
 * Looks for text that attacks the model which reads it. It is a tripwire: no finding does not mean no attack.
 *
 * @example scanCatalog(served).findings.filter(({ level }) => level === "high")
 * @throws {DefsealError} if it is no catalog, or a tool cannot be read.
 */
export function scanCatalog(json: JsonInput): CatalogScan {
  const bytes = toBytes(json);
  return { findings: core((wasm) => wasm.scanCatalog(bytes, "catalog")) };
}
