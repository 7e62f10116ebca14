// The ledger of `guard()` when its lock is a file. Only runtimes with files load this.

import { FileLedger } from "../file-ledger.js";
import { openGatewayLog } from "../log.js";
import type { OpenPathLedger } from "./guarded-transport.js";

export const openPathLedger: OpenPathLedger = (lockPath, { name, requirePin = false, log: where = {} }, onNotice) => {
  const log = where
    ? openGatewayLog({ auditLog: { path: where.path }, attestation: { keyPath: where.keyPath } })
    : undefined;
  try {
    const ledger = new FileLedger({ server: name, lock: lockPath, requirePin: Boolean(requirePin) }, log, onNotice);
    const close = (): void => {
      ledger.close();
      log?.close();
    };
    return { ledger, close };
  } catch (error) {
    log?.close();
    throw error;
  }
};
