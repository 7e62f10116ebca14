// The core's two state machines, which a connection drives alike.
import { DefsealError } from "../core/errors.js";
import type { GuardSetup, SignerSetup, ToolIntegrity } from "../core/generated.js";
import { toBytes } from "../core/input.js";
import type { CoreObject, Handle } from "../core/instance.js";
import { keyBytes } from "../core/keys.js";
import { type Binding, gateFor } from "../core/trust.js";
import type { KeyInput } from "../core/types.js";
import { type Ledger, valueLedger } from "./ledger.js";

export type Machine = (ledger: Ledger) => Handle<CoreObject<"Machine">>;

const seed = (): Uint8Array => crypto.getRandomValues(new Uint8Array(32));

export function guardMachine(setup: GuardSetup, toolIntegrity: ToolIntegrity, binding: Binding | undefined): Machine {
  return ({ handle }) => {
    const settings = toBytes(toolIntegrity);
    return handle.derive((ledger, wasm) => wasm.Machine.guard(setup, settings, ledger, gateFor(binding), seed()));
  };
}

export function signerMachine(setup: SignerSetup, key: KeyInput): Machine {
  if (!setup.serverId || typeof setup.serverId !== "string") {
    throw new DefsealError("invalid_argument", "Signing needs the id that clients know this server by. Give one.");
  }
  const secret = keyBytes(key);
  const machine: Machine = ({ handle }) =>
    handle.derive((ledger, wasm) => wasm.Machine.signer(setup, secret, ledger, seed()));
  // Make one now, so that a bad key is refused at the start and not when the first client comes.
  const trial = valueLedger(undefined, () => {});
  try {
    machine(trial).free();
  } finally {
    trial.close();
  }
  return machine;
}
