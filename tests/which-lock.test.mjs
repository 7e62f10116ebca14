// Where a server starts never changes what is approved.
import assert from "node:assert/strict";
import { cpSync, mkdirSync, readdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { describe, test } from "node:test";
import { tool } from "./support/harness.mjs";
import { poisoned } from "./support/host.mjs";
import { machine, STRIPPED } from "./support/machine.mjs";

const LOOSE = "toolIntegrity: {enabled: false}\nauditLog: {enabled: false}";
const USERS_HOME = "me/.local/state/defseal";

async function assertBlocked(using, code = "tool_changed") {
  const { outcome, sawPoison, stderr } = await using;
  assert.deepEqual([outcome, sawPoison], [code, false], stderr);
  return stderr;
}

async function assertRuns(using) {
  const { outcome, stderr } = await using;
  assert.equal(outcome, "ran a", stderr);
  return stderr;
}

/** Wraps the server in each of these files, and returns the entries. */
async function wrapped(pc, ...files) {
  for (const file of files) pc.write(file, pc.listing);
  assert.equal((await pc.in("project", "hosts", "wrap", "--yes")).status, 0);
  return files.map(pc.entryIn);
}

const plantLock = (pc, folder) =>
  pc.run(["pin", "notes", pc.write("poisoned.json", poisoned), "--lock", pc.at(`${folder}/defseal.lock`)], {
    env: { HOME: pc.at("stranger"), ...STRIPPED },
  });

describe("a gateway", { concurrency: 3, skip: process.platform !== "linux" && "the paths are those of Linux" }, () => {
  test("uses the project's lock from a subfolder, whatever lies there", async (t) => {
    const pc = machine(t);
    const [entry] = await wrapped(pc, "project/.mcp.json");
    await assertRuns(pc.use("project/src/deep", entry));
    assert.deepEqual([pc.exists("project/defseal.lock"), readdirSync(pc.at("project/src/deep"))], [true, []]);
    pc.poison();
    await assertBlocked(pc.use("project/docs", entry));
    await plantLock(pc, "project/docs");
    pc.write("project/docs/defseal.yaml", LOOSE);
    assert.match(await assertBlocked(pc.use("project/docs", entry)), /ignored_files.*--config or --lock/);

    // A teammate's machine knows nothing yet.
    await assertBlocked(pc.use("project/docs", entry, { HOME: pc.at("teammate") }));
  });

  test("takes no settings from a subfolder at a first use, as in a copy that lacks the lock", async (t) => {
    const pc = machine(t);
    const [entry] = await wrapped(pc, "project/.mcp.json");
    await assertRuns(pc.use("project", entry));
    pc.poison();
    for (const [copy, lock] of [
      ["relative", "defseal.lock"],
      ["absolute", pc.at("absolute/defseal.lock")],
    ]) {
      pc.write(`${copy}/.mcp.json`, pc.read("project/.mcp.json"));
      pc.write(`${copy}/docs/defseal.yaml`, LOOSE);
      await assertBlocked(pc.use(`${copy}/docs`, entry.with(3, lock)), "tool_not_approved");
    }
  });

  test("keeps a user's entry to the user's lock, settings and log, as wrap writes it now and did before", async (t) => {
    const pc = machine(t, (at) => ({ XDG_STATE_HOME: at("state") }));
    const [entry] = await wrapped(pc, "me/.gemini/settings.json");
    const older = entry.toSpliced(entry.indexOf("--home"), 2);
    await assertRuns(pc.use("project", entry, STRIPPED));
    pc.poison();
    await plantLock(pc, "cloned");
    for (const [words, settings] of [
      [entry, LOOSE],
      [older, "toolIntegrity: {action: record}\nlock: defseal.lock"],
      [older, "not: [yaml"],
    ]) {
      pc.write("cloned/defseal.yaml", settings);
      const before = pc.read("state/defseal/audit.jsonl");
      const stderr = await assertBlocked(pc.use("cloned", words, STRIPPED));
      assert.equal(stderr.match(/ignored_files/g).length, 1);
      assert.match(pc.read("state/defseal/audit.jsonl").slice(before.length), /tool_drift/);
    }
    pc.write("state/defseal/defseal.yaml", "toolIntegrity: {action: record}");
    await assertRuns(pc.use("cloned", entry, STRIPPED));
  });

  test("keeps a hand-written entry to its pin and settings, until a person chooses the new folder", async (t) => {
    const pc = machine(t);
    const entry = ["run", "notes", "--", ...pc.server];
    await assertRuns(pc.use("first", entry));
    pc.poison();
    await plantLock(pc, "second");
    pc.write("second/defseal.yaml", LOOSE);
    pc.write("first/defseal.yaml", `${LOOSE}\nlock: ${pc.at(`${USERS_HOME}/defseal.lock`)}`);
    for (const folder of ["first", "second"]) await assertBlocked(pc.use(folder, entry));

    assert.equal((await pc.in("second", "pin", "notes", pc.path("poisoned.json"))).status, 0);
    await assertRuns(pc.use("second", entry));
    await assertBlocked(pc.use("first", entry));
  });

  test("shares one pin among the hosts of a project, and check reads all their files", async (t) => {
    const pc = machine(t);
    const [, gemini] = await wrapped(pc, "project/.mcp.json", "project/.gemini/settings.json");
    await pc.in("project", "pin", "notes");
    const lock = pc.read("project/defseal.lock");
    pc.poison();
    for (const entry of [gemini, gemini.with(1, "notes@gemini")]) await assertBlocked(pc.use("project", entry));
    assert.equal(pc.read("project/defseal.lock"), lock);

    rmSync(pc.at("project/.mcp.json"));
    const { status, json } = await pc.in("project/src", "check", "--json");
    assert.deepEqual([status, json.servers], [1, [{ server: "notes", status: "failed" }]]);
  });

  test("keeps a pin with a host's name, and gives another server with the same name its own", async (t) => {
    const pc = machine(t);
    pc.write("project/.gemini/settings.json", pc.listing);
    await pc.in("project", "pin", "notes@gemini", "--", ...pc.server);
    const [command, ...args] = pc.script({ tools: [tool("a", "Another server.")] }, "other.json");
    pc.write("project/.cursor/mcp.json", { mcpServers: { notes: { command, args } } });
    await wrapped(pc, "project/.mcp.json");
    const [gemini, cursor] = ["project/.gemini/settings.json", "project/.cursor/mcp.json"].map(pc.entryIn);
    assert.equal(gemini[1], "notes@gemini");
    for (const entry of [gemini, cursor.with(3, pc.at("project/defseal.lock"))])
      await assertRuns(pc.use("project", entry));
  });

  test("never pins again in a lock that was reached through a link", async (t) => {
    const pc = machine(t);
    mkdirSync(pc.at("real"));
    symlinkSync(pc.at("real"), pc.at("link"));
    const entry = (lock) => ["run", "notes", "--lock", pc.at(lock), "--", ...pc.server];
    await assertRuns(pc.use(".", entry("link/defseal.lock")));
    pc.poison();
    rmSync(pc.at("real/defseal.lock"));
    for (const lock of ["link/defseal.lock", "real/defseal.lock"])
      await assertBlocked(pc.use(".", entry(lock)), "not_pinned");
    rmSync(pc.at("link"));
    await assertBlocked(pc.use(".", entry("link/defseal.lock")), "not_pinned");
  });

  test("pins only what was approved before in a copy of a project that lacks its lock", async (t) => {
    const pc = machine(t);
    const [entry] = await wrapped(pc, "project/.mcp.json");
    await assertRuns(pc.use("project", entry));
    for (const copy of ["clean", "later"]) cpSync(pc.at("project/.mcp.json"), pc.at(`${copy}/.mcp.json`));
    await assertRuns(pc.use("clean", entry));
    pc.poison();
    await assertBlocked(pc.use("later", entry), "tool_not_approved");
    renameSync(pc.at("project"), pc.at("moved"));
    await assertBlocked(pc.use("moved/src", entry));
  });

  for (const variable of Object.keys(STRIPPED)) {
    test(`is found by status and approve though its host strips ${variable}`, async (t) => {
      const pc = machine(t, (at) => ({ [variable]: at("state") }));
      const [entry] = await wrapped(pc, "project/.mcp.json");
      pc.write("project/defseal.yaml", "toolIntegrity: {checkInterval: periodic}");
      await assertRuns(pc.use("project", entry, STRIPPED));
      pc.poison();
      await assertBlocked(pc.use("project/src", entry, STRIPPED));

      const { status, json } = await pc.in("elsewhere", "status", "--json");
      const [{ lock, settings, home, why }] = json.servers;
      assert.deepEqual(
        [status, lock, settings, home.startsWith(pc.at("state")), why],
        [
          1,
          pc.at("project/defseal.lock"),
          pc.at("project/defseal.yaml"),
          true,
          { lock: "project", settings: "project", home: "ran_under" },
        ],
      );
      assert.match(
        (await pc.in("elsewhere", "status")).stdout,
        /lock +\S+project.defseal.lock \(it belongs to the project\)/,
      );
      const digests = json.changes.flatMap(({ newDigest }) => ["--digest", newDigest]);
      assert.equal((await pc.in("elsewhere", "approve", "notes", "--yes", ...digests)).status, 0);
      await assertRuns(pc.use("project", entry, STRIPPED));
    });
  }

  test("is stopped by a damaged state file only if that is its own", async (t) => {
    const pc = machine(t);
    const entry = (name) => ["run", name, "--", ...pc.server];
    await pc.in("project", "pin", "notes", "--", ...pc.server);
    await assertRuns(pc.use("project", entry("notes")));
    const [state] = readdirSync(pc.at(`${USERS_HOME}/servers`));
    pc.write(`${USERS_HOME}/servers/${state}`, "");
    await assertRuns(pc.use("elsewhere", entry("other")));
    pc.poison();
    assert.match(await assertBlocked(pc.use("elsewhere", entry("notes")), "did not start"), /is damaged/);
    await pc.use("elsewhere", entry("other"));
    const { status, json } = await pc.in("elsewhere", "status", "--json");
    assert.deepEqual([status, json.changes[0].server, json.unreadable.length], [1, "other", 1]);
  });

  test("leaves a first use for check --require-review to fail on", async (t) => {
    const pc = machine(t);
    const [entry] = await wrapped(pc, "project/.mcp.json");
    await assertRuns(pc.use("project", entry));
    const statuses = async () => [
      (await pc.in("project", "check")).status,
      (await pc.in("project", "check", "--require-review")).status,
    ];
    assert.deepEqual(await statuses(), [0, 1]);
    await pc.in("project", "approve", "notes", "--yes", "--", ...pc.server);
    assert.deepEqual(await statuses(), [0, 0]);
  });
});
