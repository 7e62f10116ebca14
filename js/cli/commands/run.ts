import { DefsealError } from "../../core/errors.js";
import { withHome } from "../../core/home.js";
import { connector } from "../../gateway/connect.js";
import { FileLedger } from "../../gateway/file-ledger.js";
import { openGatewayLog } from "../../gateway/log.js";
import { guardMachine } from "../../gateway/machines.js";
import { relayStdio } from "../../gateway/stdio/host.js";
import { type GuardFlags, reporterFor, settingsOf } from "../guard-flags.js";
import { configsFor, type LockFlags, namedSource, SERVER_FORMS, type SourceFlags } from "../targets.js";
import { bindingFor } from "../trust-flags.js";

type Flags = SourceFlags & LockFlags & GuardFlags & { requirePin?: boolean };

export async function run(given: string, flags: Flags): Promise<number> {
  const { name, source: server, lock, target } = await namedSource(given, undefined, flags, SERVER_FORMS);
  if (server.type === "file") throw new DefsealError("usage", `A gateway needs a server. Give ${SERVER_FORMS}`);
  const { toolIntegrity, ...settings } = settingsOf(await configsFor(flags, false), flags);
  const lockPath = lock ?? withHome((home) => home.lockForGateway(name));
  const [connect, { notice, drift }] = [await connector(server, true), reporterFor(name)];

  const binding = bindingFor(server, flags, target?.trust);
  const log = openGatewayLog(settings);
  try {
    const ledger = new FileLedger({ server: name, lock: lockPath, requirePin: flags.requirePin ?? false }, log, notice);
    const setup = {
      server: name,
      namespace: target?.namespace,
      principal: undefined,
      overHttp: server.type === "http",
    };
    const machine = guardMachine(setup, toolIntegrity, binding);
    return await relayStdio(machine, ledger, connect, drift);
  } finally {
    log?.close();
  }
}
