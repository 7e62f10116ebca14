// What works directly works through the gateway. Each quirky server is used by the official clients, directly and through
// each driver, and the outcomes must be equal.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { guard } from "defseal/client";
import { pythonFastMcp } from "../scripts/toolchain.mjs";
import { HTTP_QUIRKS } from "./servers/quirky-http.mjs";
import { connectClient, SDKS, serving, sourceOf } from "./support/clients.mjs";
import { node, PROGRAM, root, until, workspace } from "./support/harness.mjs";

const CLIENTS = ["1.x", "2.x stateless"];
/** A call that takes longer than a check may, so that the next call's check has to wait for it. */
const BLOCKING = { seconds: 4, checkTimeoutMs: 2500 };
const python = pythonFastMcp();

const onStdio = (quirk, details) => [
  quirk,
  { start: () => [node, `${root}/tests/servers/quirky-stdio.mjs`, quirk], ...details },
];
const overHttp = (quirk, details) => [quirk, { start: (space) => space.serve(HTTP_QUIRKS[quirk]()), ...details }];

/**
 * `says` is what the tool answers. `pinEnv` turns the quirk off for `pin`. `isOlder` has a direct client use the older
 * transport. `clients` leaves out a client that cannot use the server directly.
 */
const CORPUS = [
  onStdio("slow-list", { pinEnv: { FIRST_LIST_MS: "0" } }),
  ["Python FastMCP", { start: () => [python, `${root}/tests/servers/slow_fastmcp.py`], ...BLOCKING }],
  onStdio("busy", BLOCKING),
  onStdio("integer-ids", { clients: ["1.x", "2.x"] }),
  onStdio("empty-cursor"),
  onStdio("late-tools", { pinEnv: { REGISTERS_AT_ONCE: "1" } }),
  onStdio("json-logger"),
  onStdio("code-page", { says: "ran \ufffd point" }),
  onStdio("phantom-prompts"),
  onStdio("half-an-emoji", { says: "ran \ud83d" }),
  onStdio("answers-notifications"),
  onStdio("waits-for-roots"),
  onStdio("cries-wolf"),
  onStdio("quoted-ids"),
  overHttp("user-agent"),
  overHttp("session-expires"),
  overHttp("sse-only", { isOlder: true }),
  overHttp("sse-on-post", { isOlder: true, clients: ["1.x", "2.x"] }),
  overHttp("compressed"),
  overHttp("null-for-notifications"),
  overHttp("trailing-slash"),
  overHttp("crlf-events"),
  overHttp("endless-streams"),
  overHttp("page-on-get"),
  overHttp("answers-later"),
];

/** What a host does with a server: it waits for its tools, calls one, and then makes two calls that overlap. */
async function use(connect, seconds = 0) {
  let client = await connect();
  const names = async () => (await client.listTools(undefined, { cacheMode: "refresh" })).tools.map(({ name }) => name);
  const tools = await until(async () => {
    const listed = await names();
    return listed.length > 0 && listed;
  });
  const first = await client.text("work", { isFirst: true });
  const second = await client.text("work").catch(async (error) => {
    // The protocol has a host start a new session after a 404.
    if ((error.status ?? error.code) !== 404) throw error;
    client = await connect();
    return client.text("work");
  });
  const overlapping = await Promise.all([client.text("work", { seconds }), sleep(300).then(() => client.text("work"))]);
  await client.close();
  return { tools, answers: [first, second, ...overlapping] };
}

describe("the same outcome, directly and through each driver", { concurrency: 4, timeout: 400_000 }, () => {
  for (const [name, details] of CORPUS) {
    const { start, says = "ran", seconds, checkTimeoutMs, pinEnv, isOlder, clients = CLIENTS } = details;
    test(name, async (t) => {
      const [pinned, unpinned] = [workspace(t), workspace(t)];
      const server = await start(pinned);
      const pin = await pinned.run(["pin", "s", ...sourceOf(server)], { env: pinEnv });
      assert.equal(pin.status, 0, pin.stderr);
      const toolIntegrity = checkTimeoutMs ? { checkTimeoutMs } : {};
      const timeout = checkTimeoutMs ? ["--timeout", String(checkTimeoutMs / 1000)] : [];
      const { origin } = await serving(pinned, { s: server }, { toolIntegrity });

      const uses = clients.flatMap((version, index) => {
        const bare = (transport) => (isOlder ? new SDKS[version].Sse(new URL(server)) : transport);
        const guarded = (transport) =>
          guard(bare(transport), { name: "s", lock: pinned.read("defseal.lock"), ...toolIntegrity });
        const firstUse = [node, PROGRAM, "run", `s${index}`, ...timeout, ...sourceOf(server)];
        const drivers = {
          directly: () => connectClient(pinned, version, server, bare),
          run: () => connectClient(unpinned, version, firstUse),
          serve: () => connectClient(pinned, version, `${origin}/mcp/s`),
          guard: () => connectClient(pinned, version, server, guarded),
        };
        return Object.entries(drivers).map(async ([driver, connect]) => [
          `${version}, ${driver}`,
          await use(connect, seconds).catch(String),
        ]);
      });
      const expected = { tools: ["work"], answers: Array(4).fill(says) };
      const outcomes = await Promise.all(uses);
      assert.deepEqual(Object.fromEntries(outcomes), Object.fromEntries(outcomes.map(([way]) => [way, expected])));
    });
  }
});
