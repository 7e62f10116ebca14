// A home folder for the tests of `hosts`, with defseal on the PATH as it is after an install.
import { mkdirSync, symlinkSync } from "node:fs";
import { delimiter } from "node:path";
import { PROGRAM, workspace } from "./harness.mjs";
import { hostOn } from "./host.mjs";

export const linux = { skip: process.platform !== "linux" && "the paths are those of Linux" };

export function hostsMachine(t) {
  const space = workspace(t);
  for (const name of ["XDG_STATE_HOME", "DEFSEAL_HOME", "APPDATA", "LOCALAPPDATA"]) delete space.env[name];
  // `wrap` would list these in Codex's entries.
  for (const name of Object.keys(space.env)) if (/_proxy$|_CA_CERTS$/i.test(name)) delete space.env[name];
  for (const folder of ["bin", ".git"]) mkdirSync(space.path(folder));
  symlinkSync(PROGRAM, space.path("bin/defseal"));
  const PATH = space.path("bin") + delimiter + process.env.PATH;
  Object.assign(space.env, { HOME: space.path("me"), USERPROFILE: space.path("me"), PATH });
  const hosts = (...args) => space.defseal("hosts", ...args);
  return Object.assign(space, {
    hosts,
    home: space.path("me/.local/state/defseal"),
    lock: space.path("me/.local/state/defseal/defseal.lock"),
    launcher: space.path("me/.local/state/defseal/launcher/defseal"),
    /** The servers that a `hosts` command reports, of all files. */
    servers: async (...args) => (await hosts(...args, "--json")).json.configs.flatMap(({ servers }) => servers),
    /** Starts an entry as a host would, and calls a tool. */
    async call({ command, args = [], env, environment }, variables, ...call) {
      const [program, ...words] = [command, args].flat();
      const host = hostOn(space.spawn(program, words, { ...variables, ...env, ...environment }));
      const session = host.initialize().then(() => host.call(...call));
      const outcome = await Promise.race([session, host.exited.then(() => `did not start: ${host.stderr}`)]);
      await host.end();
      return outcome;
    },
  });
}
