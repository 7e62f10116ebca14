// What a server of `serve` can cost another by the way in which it uses HTTP. Each gateway has 1 GB at most.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../scripts/toolchain.mjs";
import { PROGRAM, report, scratchFolder } from "./measure.mjs";
import { longestCallDuring, peakOf, serveIn } from "./served.mjs";

/** Each turn of the server, and how many calls at once it answers in that way. */
const TURNS = {
  "junk lines": 1,
  "compressed junk lines": 20,
  "empty events": 1,
  "white space": 1,
  "interim responses": 1,
  "chunks of one byte": 1,
  "an event of 30 million lines": 1,
  "short lines between long comments": 1,
  "an event in tiny pieces": 1,
  "a body in tiny pieces": 1,
  "an event that never ends": 30,
  "a body that never ends": 30,
};

for (const [turn, calls] of Object.entries(TURNS)) {
  const server = spawn(process.execPath, [join(root, "tests/servers/hostile-http.mjs")]);
  const url = String(await once(server.stdout, "data")).trim();
  const honestServer = { type: "stdio", command: process.execPath, args: [join(root, "tests/servers/hostile.mjs")] };
  const upstreams = [
    { name: "honest", transport: honestServer },
    { name: "hostile", transport: { type: "streamable-http", url } },
  ];
  const folder = scratchFolder();
  writeFileSync(join(folder, "defseal.yaml"), JSON.stringify({ upstreams }));
  const env = { ...process.env, DEFSEAL_HOME: folder, HOME: folder };
  for (const { name } of upstreams)
    execFileSync(process.execPath, [PROGRAM, "pin", name], { cwd: folder, env, stdio: "pipe" });
  const served = await serveIn(folder);
  const [honest, hostile] = [await served.session("honest"), await served.session("hostile")];
  await Promise.all([honest, hostile].map((ask) => ask("tools/call", { name: "a" })));
  const misbehave = () => hostile("tools/call", { name: "a", arguments: { turn } });
  const longest = await longestCallDuring(
    () => honest("tools/call", { name: "a" }),
    () => Promise.all(Array.from({ length: calls }, misbehave)),
  );
  const peak = peakOf(served.child);
  report(`${turn}, to ${calls} at once: ${longest.toFixed(0)} ms; ${peak.toFixed(0)} MB`, {
    met: longest <= 500 && peak <= 600,
    target: "500 ms, 600 MB",
  });
  await served.close();
  server.kill();
}
