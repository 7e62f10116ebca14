// The names of a log's rotated files.
import { readdirSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";

export function rotatedPath(live: string, stamp: string): string {
  const extension = extname(live);
  return join(dirname(live), `${basename(live, extension)}-${stamp}${extension}`);
}

/** Oldest first. */
export function rotatedFiles(live: string): string[] {
  const stamps = readdirSync(dirname(live)).flatMap((name) => {
    const stamp = /(\d{4}-\d\d-\d\dT[\d-]{12}Z)[^Z]*$/.exec(name)?.[1];
    return stamp !== undefined && basename(rotatedPath(live, stamp)) === name ? [stamp] : [];
  });
  return stamps.sort().map((stamp) => rotatedPath(live, stamp));
}
