// What a log does when its key changes, its file is tampered with, or it cannot be written.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, copyFileSync, mkdirSync, readdirSync, renameSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { verifyLog } from "defseal";
import { openLog } from "defseal/log";
import { finished, freePort, node, PROGRAM, root, workspace } from "./support/harness.mjs";
import { blockedCode, scene } from "./support/host.mjs";
import { call, key, keyPair, places, pub, recordsOf } from "./support/logs.mjs";

const verify = async (space, ...keys) =>
  (await space.defseal("log", "verify", "home", "--json", ...keys.flatMap((file) => ["--key", file]))).json;

test("key rotate is safe while gateways run, and the first key still verifies the whole log", async (t) => {
  const space = await scene(t);
  space.write("home/defseal.yaml", { auditLog: { rotateAfterMb: 0.01 } });
  const [first, hosts] = [space.write("first.pub", space.read("home/gateway.key.pub")), []];
  const flags = ["--config", space.path("home/defseal.yaml")];
  for (let round = 0; round < 3; round++) {
    hosts.push(await space.open(...flags));
    let rotated;
    const rotating = space.defseal("key", "rotate", "--json").then(({ json }) => {
      rotated = json;
    });
    while (!rotated) for (const host of hosts.slice(-2)) assert.equal(await host.call("a"), "ran a");
    await rotating;
    assert.notEqual(rotated.keyId, rotated.previousKeyId);
  }
  // The first gateway has slept through a whole key.
  for (const host of hosts) assert.equal(await host.call("a"), "ran a");
  await Promise.all(hosts.map((host) => host.end()));
  assert.deepEqual([(await verify(space, first)).ok, (await verify(space, "home")).ok], [true, true]);
  assert.equal((await verify(space, "home/gateway.key.pub")).ok, false);
  assert.equal((await space.defseal("doctor")).status, 0);
});

test("a rotation that died after its handover is finished, and the old key signs nothing more", async (t) => {
  const space = await scene(t);
  const old = { key: space.read("home/gateway.key"), pub: space.write("old.pub", space.read("home/gateway.key.pub")) };
  await space.defseal("key", "rotate");
  const lines = space.read("home/audit.jsonl").trimEnd().split("\n");
  space.write("home/audit.jsonl", `${lines.slice(0, -1).join("\n")}\n`);
  assert.throws(() => openLog({ path: space.path("home/audit.jsonl"), key: old.key }), { code: "log_unverified" });

  const next = space.read("home/gateway.key");
  renameSync(space.path("home/gateway.key"), space.path("home/gateway.key.next"));
  space.write("home/gateway.key", old.key);
  const host = await space.open();
  assert.deepEqual([await host.call("a"), space.read("home/gateway.key")], ["ran a", next]);
  await host.end();
  assert.equal((await verify(space, old.pub)).ok, true);

  // Past the handover, a writer that holds the old key can be made to go on. A verifier does not accept that.
  const thief = openLog({
    path: space.path("home/audit.jsonl"),
    key: next,
    checkpoint: { intervalRecords: 1 },
    previousKeys: [space.read(old.pub)],
  });
  for (const number of [1, 2]) thief.record(call(number));
  thief.close();
  const forger = openLog({
    path: space.path("home/audit.jsonl"),
    key: old.key,
    previousKeys: [space.read("home/gateway.key.pub")],
  });
  forger.record(call());
  assert.deepEqual(
    (await verify(space, old.pub)).logs[0].problems.map(({ code }) => code),
    ["signature_invalid"],
  );
  forger.close();
});

test("status says why a gateway whose key was replaced does not start", async (t) => {
  const space = await scene(t);
  space.write("home/gateway.key", keyPair(3).key);
  assert.equal((await space.defseal("run", "s", "--", ...space.server)).status, 2);
  assert.deepEqual(
    (await space.defseal("status", "--json")).json.troubles.map(({ code }) => code),
    ["log_unverified"],
  );
});

test("records that are cut before the file gets a rotated name are reported, by the writer and the verifier", async (t) => {
  const space = workspace(t);
  const [path, rotated] = ["audit.jsonl", "audit-2026-01-01T00-00-00-000Z.jsonl"];
  const log = openLog({ path: space.path(path), key });
  log.record(call(0));
  const size = space.read(path).length;
  log.record(call(1));
  truncateSync(space.path(path), size);
  renameSync(space.path(path), space.path(rotated));
  log.record(call(2));
  log.close();
  const { ok, warnings } = await verifyLog([rotated, path].map(space.read), { keys: pub });
  assert.deepEqual([ok, places(warnings)], [true, ["records_lost:1", "tail_unchecked:3"]]);
});

test("a null member that the signature leaves out is an unsigned one", async (t) => {
  const space = workspace(t);
  const log = openLog({ path: space.path("log"), key, checkpoint: { enabled: false } });
  log.record(call());
  log.close();
  for (const name of ["parties", "aiInvocation", "decisionContextDigest"]) {
    const { warnings } = await verifyLog(space.read("log").replace("{", `{"${name}":null,`), { keys: pub });
    assert.deepEqual(places(warnings), ["tail_unchecked:1", "unsigned_members:1"]);
  }
});

test("once the log has failed, no new session of serve runs a call", async (t) => {
  const space = await scene(t);
  const [command, ...args] = space.server;
  space.write("defseal.yaml", { upstreams: [{ name: "s", transport: { type: "stdio", command, args } }] });
  const port = await freePort();
  const url = await space.listen([PROGRAM, "serve", "--listen", `127.0.0.1:${port}`], {}, port);
  async function inNewSession() {
    const client = new Client({ name: "t", version: "1" });
    await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/s`)));
    const result = await client.callTool({ name: "a", arguments: {} });
    await client.close();
    return blockedCode({ result }) ?? "ran";
  }
  renameSync(space.path("home/audit.jsonl"), space.path("aside"));
  mkdirSync(space.path("home/audit.jsonl"));
  const outcomes = [await inNewSession(), await inNewSession(), await inNewSession()];
  assert.deepEqual(
    [outcomes, space.received("tools/call").length],
    [["result_not_logged", "log_unavailable", "log_unavailable"], 1],
  );
  rmSync(space.path("home/audit.jsonl"), { recursive: true });
  copyFileSync(space.path("aside"), space.path("home/audit.jsonl"));
  assert.equal(await inNewSession(), "ran");
});

test("while a suspended process holds the log's turn, a call is refused before it runs", async (t) => {
  const space = await scene(t);
  const host = await space.open();
  await host.call("a");
  const hold = `const { exclusively } = await import(${JSON.stringify(join(root, "dist/store/mutex.js"))});
    exclusively("home/audit.jsonl", () => { require("fs").writeSync(1, "held"); process.kill(process.pid, "SIGSTOP"); });`;
  const holder = space.spawn(node, ["-e", `(async () => { ${hold} })()`]);
  space.defer(() => holder.kill("SIGCONT"));
  await once(holder.stdout, "data");
  assert.deepEqual(
    [await host.call("a"), await host.call("a"), space.received("tools/call").length],
    ["log_unavailable", "log_unavailable", 1],
  );
  assert.match(host.stderr, new RegExp(`Another process, ${holder.pid},`));
  holder.kill("SIGCONT");
  await once(holder, "exit");
  assert.equal(await host.call("a"), "ran a");
});

test("with a read-only home, the error is about the log and not the key", {
  skip: process.platform === "win32",
}, async (t) => {
  const space = await scene(t);
  const asRoot = process.getuid() === 0;
  for (const name of ["", ...readdirSync(space.folder, { recursive: true })])
    chmodSync(space.path(name), name.startsWith("home") ? 0o555 : 0o777);
  space.defer(() => finished(spawn("chmod", ["-R", "u+w", space.folder])));
  // Root may write anywhere, unless it gives that power up.
  const [command, ...words] = [...(asRoot ? ["setpriv", "--bounding-set=-dac_override"] : []), node, PROGRAM];
  const { status, stderr } = await finished(space.spawn(command, [...words, "run", "s", "--", ...space.server]));
  assert.equal(status, 2);
  assert.match(stderr, /Cannot write \S+audit\.jsonl: permission is denied/);
});

test("a large log gets the same verdict with and without threads", async (t) => {
  const { verifyLogs } = await import("../dist/logs/verify.js");
  const space = workspace(t);
  const log = openLog({ path: space.path("log"), key });
  for (let number = 0; number < 3000; number++) log.record({ ...call(number), padding: "x".repeat(1500) });
  log.close();
  const text = space.read("log");
  const lastHalf = (edit) => text.slice(0, text.length / 2) + edit(text.slice(text.length / 2));
  const forms = [
    text,
    lastHalf((half) => half.replace('"s/t"', '"s/u"')),
    lastHalf((half) => half.replace("xx", "xy")),
    lastHalf((half) => half.replaceAll("xx", "xy")),
  ];
  const oks = [];
  for (const form of forms) {
    const evidence = { logs: [[form]], keys: [pub], hmacKeys: [], heads: [] };
    const alone = await verifyLogs(evidence, { threads: { cores: () => 1 } });
    assert.deepEqual(await verifyLogs(evidence), alone);
    oks.push(alone.ok);
  }
  assert.deepEqual([oks, recordsOf(text).length], [[true, false, false, false], 3030]);
});
