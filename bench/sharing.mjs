// The processor time of a call when 20 busy gateways write one log, against one gateway by itself. It needs Linux.
import { readFileSync } from "node:fs";
import { SERVER, startHost } from "./host.mjs";
import { PROGRAM, report } from "./measure.mjs";
import { CAPPED } from "./served.mjs";

/** In microseconds. @param {{ pid: number | undefined }} host */
const timeOf = ({ pid }) => Number(readFileSync(`/proc/${pid}/schedstat`, "utf8").split(" ")[0]) / 1000;

/** @param {number} count @param {number} calls */
async function costOfCall(count, calls) {
  const command = [
    "sh",
    ...CAPPED,
    PROGRAM,
    "run",
    "s",
    "--check",
    "periodic",
    "--log",
    `${count}.jsonl`,
    "--",
    ...SERVER,
  ];
  const hosts = [];
  for (let index = 0; index < count; index++) hosts.push(await startHost(command));
  const totals = [];
  for (const _ of ["warm-up", "measured"]) {
    await Promise.all(
      hosts.map(async (host) => {
        for (let done = 0; done < calls; done++) await host.call();
      }),
    );
    totals.push(hosts.reduce((sum, host) => sum + timeOf(host), 0));
  }
  await Promise.all(hosts.map((host) => host.close()));
  return ((totals[1] ?? 0) - (totals[0] ?? 0)) / count / calls;
}

const [alone, shared] = [await costOfCall(1, 500), await costOfCall(20, 500)];
report(`alone: ${alone.toFixed(0)} µs; 20 on one log: ${shared.toFixed(0)} µs, ${(shared / alone).toFixed(1)}× that`, {
  met: shared / alone <= 5,
  target: "at most 5×",
});
