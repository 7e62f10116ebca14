// The ledger of `guard()` when its lock is a file. Only runtimes with files load this.

import { chooseSetup, startOf } from "../../config/situation.js";
import { FileLedger } from "../file-ledger.js";
import { openGatewayLog } from "../log.js";
import type { OpenPathLedger } from "./guarded-transport.js";

export const openPathLedger: OpenPathLedger = async (lock, { name, requirePin, log: where = {} }, launch, onNotice) => {
  const setup = await chooseSetup({ server: name, starter: "gateway", launch, lock });
  const settings = where && { auditLog: { path: where.path }, attestation: { keyPath: where.keyPath } };
  const log = settings ? openGatewayLog(settings, setup.home) : undefined;
  try {
    // Its settings are the caller's options, so no file applies.
    const start = startOf({ ...setup, settings: null, settingsWhy: "default" }, launch);
    const ledger = new FileLedger({ start, requirePin: Boolean(requirePin) }, log, onNotice);
    const close = (): void => {
      ledger.close();
      log?.close();
    };
    return { ledger, close, server: setup.server };
  } catch (error) {
    log?.close();
    throw error;
  }
};
