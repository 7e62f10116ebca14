// What `guard()` needs from a runtime that has files: a ledger on disk, and the machine's policies.

import { chooseSetup, startOf } from "../../config/situation.js";
import { FileLedger } from "../file-ledger.js";
import { LivePolicy } from "../live-policy.js";
import { openGatewayLog } from "../log.js";
import type { Files } from "./open-ledger.js";

export const files: Files = {
  openPolicy: (named, given) => LivePolicy.open(undefined, named, given),

  async openLedger(lock, { name, requirePin, log: where = {} }, launch, [named, given], onNotice) {
    const setup = await chooseSetup({ server: name, starter: "gateway", launch, lock });
    const policy = await LivePolicy.open(setup.home, named, given);
    const { path, keyPath, names } = where || {};
    const settings = { auditLog: { enabled: Boolean(where), path, names }, attestation: { keyPath } };
    let log: ReturnType<typeof openGatewayLog>;
    try {
      log = openGatewayLog(settings, setup.home, policy.requiresLog);
      // Its settings are the caller's options, so no file applies.
      const start = startOf({ ...setup, settings: null, settingsWhy: "default" }, launch);
      const ledger = new FileLedger({ start, requirePin: Boolean(requirePin) }, log, policy, onNotice);
      const close = (): void => {
        ledger.close();
        log?.close();
      };
      return { ledger, close, server: setup.server };
    } catch (error) {
      policy.close();
      log?.close();
      throw error;
    }
  },
};
