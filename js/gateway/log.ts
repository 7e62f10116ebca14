// Opens a gateway's log: where the flags or the configuration say, else in the user's own folder with a key of its own.
import { join } from "node:path";
import { OpenLog } from "../api/open-log.js";
import type { Settings } from "../config/settings.js";
import { inContext } from "../core/errors.js";
import { defsealHome } from "../store/home.js";
import { createKeyIfAbsent, readVerifyingKey } from "../store/key-file.js";
import { labelOf, readBytes } from "../store/read.js";

export function openGatewayLog(
  { attestation = {}, auditLog = {}, checkpoint }: Settings,
  home = defsealHome(),
): OpenLog | undefined {
  if (auditLog.enabled === false) return undefined;
  const { secret, keyPath = join(home, "gateway.key"), previousKeys = [] } = attestation;
  if (secret === undefined && attestation.keyPath === undefined) createKeyIfAbsent(keyPath);
  const signer = secret === undefined ? { key: readBytes(keyPath) } : { hmacKey: secret };
  const { path = join(home, "audit.jsonl"), rotateAfterMb } = auditLog;
  const earlier = previousKeys.map((file) => readVerifyingKey(file));
  try {
    return new OpenLog({ path, ...signer, previousKeys: earlier, checkpoint, rotateAfterMb });
  } catch (error) {
    const isAboutKey = (error as { code?: string }).code === "invalid_key";
    throw isAboutKey ? inContext(secret === undefined ? labelOf(keyPath) : "attestation.secret", error) : error;
  }
}
