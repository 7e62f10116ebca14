// Verifies the log that gateways write under some settings, with the keys that they would use.
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { verifyLog } from "../api/verify-log.js";
import type { Settings } from "../config/settings.js";
import { DefsealError } from "../core/errors.js";
import { logPlaces } from "../gateway/log.js";
import { readVerifyingKey, retiredKeys } from "../store/key-file.js";
import { isFile, labelOf, readChunks, reading, sizeOf } from "../store/read.js";
import { rotatedFiles } from "../store/rotated.js";

/** Throws unless the log verifies. One that has not been started does. */
export async function verifyOwnLog(settings: Settings, home: string): Promise<void> {
  const { path, keyPath } = logPlaces(settings, home);
  if (!existsSync(dirname(path))) return;
  const files = [...reading(path, () => rotatedFiles(path)), path].filter((file) => isFile(file) && sizeOf(file) > 0);
  if (files.length === 0) return;
  const { secret, previousKeys = [] } = settings.attestation ?? {};
  const keys = [...(secret === undefined ? [keyPath, ...retiredKeys(keyPath)] : []), ...previousKeys].map((file) =>
    readVerifyingKey(file),
  );
  const { problems } = await verifyLog(
    files.map((file) => readChunks(file, sizeOf(file))),
    { keys, hmacKeys: secret },
  );
  // Older files may have been archived, so the oldest one here need not be the first.
  const first = problems.find(({ code, file, line }) => !(code === "start_missing" && file === 0 && line === 1));
  if (!first) return;
  const problem = `${labelOf(files[first.file] ?? path)}:${first.line} does not verify [${first.code}]. ${first.message}`;
  throw new DefsealError("log_unverified", `${problem} Move the log's files aside as evidence; a new log then starts.`);
}
