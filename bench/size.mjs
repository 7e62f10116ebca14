// What a browser downloads of the core.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { root } from "../scripts/toolchain.mjs";
import { report } from "./measure.mjs";

const wasm = readFileSync(join(root, "dist/wasm/defseal.wasm"));
const gzipped = gzipSync(wasm, { level: 9 }).length;
report(`the wasm: ${wasm.length} bytes, ${gzipped} gzipped`, { met: gzipped <= 600_000, target: "600,000" });
