// The whole `log verify` process against a plain loop on Node's native crypto.verify, and its peak memory.
import { join } from "node:path";
import { callLog } from "./call-log.mjs";
import { PROGRAM, peakMegabytes, race, report, runNode } from "./measure.mjs";

const { path, publicKey, addCalls } = callLog();
const verify = [PROGRAM, "log", "verify", path, "--key", publicKey];
const peer = [join(import.meta.dirname, "log-peer.mjs"), path, publicKey];

addCalls(100_000);
const [theirs = 0, ours = 0] = race([() => runNode(peer), () => runNode(verify)], 3, 0);
report(`100,000 calls: peer ${(theirs / 1000).toFixed(1)} s`);
report(`log verify: ${(ours / 1000).toFixed(1)} s, ${(theirs / ours).toFixed(2)}× the peer`, {
  met: theirs / ours >= 6,
  target: "6×",
});

const smallPeak = peakMegabytes(verify);
addCalls(900_000);
const started = performance.now();
const peak = peakMegabytes(verify);
const seconds = (performance.now() - started) / 1000;
report(
  `1,000,000 calls: ${seconds.toFixed(1)} s, ${(seconds / (ours / 1000)).toFixed(1)}× that; peak memory from ${smallPeak.toFixed(0)} to ${peak.toFixed(0)} MB`,
  {
    met: peak < 150,
    target: "150 MB",
  },
);
