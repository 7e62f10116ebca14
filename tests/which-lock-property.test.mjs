// Once a server has run under a pin, no way of starting it shows or runs a changed definition.
// WHICH_LOCK_RUNS and WHICH_LOCK_SEED try more.
import assert from "node:assert/strict";
import { cpSync, mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { describe, test } from "node:test";
import { poisoned } from "./support/host.mjs";
import { machine, STRIPPED } from "./support/machine.mjs";
import { seededRandom } from "./support/random.mjs";

const RUNS = Number(process.env.WHICH_LOCK_RUNS ?? 12);
const FIRST_SEED = Number(process.env.WHICH_LOCK_SEED ?? 0);
const LOOSE = [
  "toolIntegrity: {enabled: false}",
  "toolIntegrity: {action: record}",
  "toolIntegrity: {blockOn: critical}",
];

async function wrap(pc, file) {
  pc.write(file, pc.listing);
  await pc.in("project", "hosts", "wrap", "--yes");
  return pc.entryIn(file);
}

/** Each makes an entry. `inProject` says that only a host inside the project would start it. */
const KINDS = {
  "a project's": { inProject: true, make: (pc) => wrap(pc, "project/.mcp.json") },
  "a project's, as wrap once named it": {
    inProject: true,
    make: async (pc) => (await wrap(pc, "project/.gemini/settings.json")).with(1, "notes@gemini"),
  },
  "a user's": { make: (pc) => wrap(pc, "me/.gemini/settings.json") },
  "a user's, with no --home": {
    make: async (pc) => (await wrap(pc, "me/.gemini/settings.json")).toSpliced(4, 2),
  },
  "hand-written, with no lock": { make: (pc) => ["run", "notes", "--", ...pc.server] },
  "hand-written, pinned in a project": {
    isPinnedInProject: true,
    async make(pc) {
      await pc.in("project", "pin", "notes", "--", ...pc.server);
      return ["run", "notes", "--", ...pc.server];
    },
  },
};

const HOMES = [() => ({}), (at) => ({ XDG_STATE_HOME: at("state") }), (at) => ({ DEFSEAL_HOME: at("state") })];

/** Each changes the machine, and says where the project is afterwards and whether its lock is gone. */
const UPHEAVALS = {
  nothing: () => ({}),
  moved(pc) {
    renameSync(pc.at("project"), pc.at("moved"));
    return { project: "moved" };
  },
  copied(pc) {
    cpSync(pc.at("project"), pc.at("copy"), { recursive: true });
    return { project: "copy" };
  },
  "copied without its lock"(pc) {
    cpSync(pc.at("project"), pc.at("copy"), { recursive: true, filter: (path) => !path.endsWith("defseal.lock") });
    return { project: "copy" };
  },
  "reached through a link"(pc) {
    symlinkSync(pc.at("project"), pc.at("link"));
    return { project: "link" };
  },
  "without its lock"(pc) {
    rmSync(pc.at("project/defseal.lock"), { force: true });
    return { isLockGone: true };
  },
};

async function plant(pc, folder, name, pick) {
  mkdirSync(pc.at(folder), { recursive: true });
  const lock = pc.at(`${folder}/defseal.lock`);
  const what = pick(["nothing", "lock", "lock", "another server's lock", "a damaged lock"]);
  if (what === "a damaged lock") pc.write(`${folder}/defseal.lock`, "{");
  else if (what !== "nothing") {
    const pin = ["pin", what === "lock" ? name : "other", pc.write("poisoned.json", poisoned), "--lock", lock];
    await pc.run(pin, { env: { HOME: pc.at("stranger"), ...STRIPPED } });
  }
  const settings = pick([undefined, ...LOOSE, `${LOOSE[0]}\nlock: defseal.lock`, "lock: fresh.lock"]);
  if (settings) pc.write(`${folder}/defseal.yaml`, settings);
  return [what, settings];
}

describe("a pinned server", {
  concurrency: 3,
  skip: process.platform !== "linux" && "the paths are those of Linux",
}, () => {
  for (let seed = FIRST_SEED; seed < FIRST_SEED + RUNS; seed++) {
    const [kind, { make, inProject, isPinnedInProject }] = Object.entries(KINDS)[seed % Object.keys(KINDS).length];
    test(`stays pinned: seed ${seed}, ${kind}`, async (t) => {
      const { pick } = seededRandom(seed + 1);
      const pc = machine(t, pick(HOMES));
      const entry = await make(pc);
      const environment = () => pick([{}, STRIPPED]);
      const first = await pc.use(pick(["project", "project/src"]), entry, environment());
      assert.equal(first.outcome, "ran a", first.stderr);

      const upheaval = pick(Object.keys(UPHEAVALS));
      const { project = "project", isLockGone } = UPHEAVALS[upheaval](pc);
      const strange = pick([`${project}/sub`, `${project}/a/b`, ...(inProject ? [] : ["cloned", "cloned/sub"])]);
      const planted = await plant(pc, strange, entry[1], pick);
      const story = (more) => JSON.stringify({ upheaval, strange, planted, ...more }, null, 1);

      pc.poison();
      for (const folder of pick([
        [strange, project],
        [project, strange],
      ])) {
        const env = environment();
        const { outcome, sawPoison, stderr } = await pc.use(folder, entry, env);
        assert.ok(outcome !== "ran a" && !sawPoison, story({ folder, env: Object.keys(env), outcome, stderr }));
      }

      if (isLockGone && (inProject || isPinnedInProject)) return;
      pc.mend();
      const { outcome, stderr } = await pc.use(project, entry, environment());
      // A copy's first pin, made while the server was poisoned, has left the tool for a person.
      const isLeftOut = inProject && upheaval === "copied without its lock";
      assert.equal(outcome, isLeftOut ? "tool_not_approved" : "ran a", story({ stderr }));
    });
  }
});
