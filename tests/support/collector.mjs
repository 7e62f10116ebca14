import { once } from "node:events";
import { join } from "node:path";
import { pythonServers } from "../../scripts/toolchain.mjs";
import { freePort, root } from "./harness.mjs";
import { recordsOf } from "./logs.mjs";

/** A collector that writes to `collector.jsonl` in the workspace. It is not running until `start`. */
export async function collectorIn(space) {
  const [port, file] = [await freePort(), space.write("collector.jsonl", "")];
  // The receiver may be in the middle of writing a line.
  const wholeLinesOf = (name) => recordsOf(space.read(name).split("\n").slice(0, -1).join("\n"));
  const records = () =>
    wholeLinesOf(file).flatMap(({ resourceLogs: [{ scopeLogs }] }) => scopeLogs[0].logRecords ?? []);
  return {
    file,
    url: `http://127.0.0.1:${port}`,
    records,
    /** Each line that it holds, once. */
    lines: () => [...new Set(records().map(({ body }) => body.stringValue))],
    requests: () => wholeLinesOf(`${file}.requests`),
    script: (...steps) => space.write(`${file}.script`, steps.join("\n")),
    async start() {
      const child = space.spawn(pythonServers(), [join(root, "tests/servers/otlp_receiver.py"), port, file]);
      const [said] = await once(child.stderr, "data");
      if (!/listening/.test(said)) throw new Error(said);
      return child;
    },
  };
}
