// What a browser downloads of the core, and what an installed package takes.
import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { root } from "../scripts/toolchain.mjs";
import { report } from "./measure.mjs";

const wasm = readFileSync(join(root, "dist/wasm/defseal.wasm"));
const gzipped = gzipSync(wasm, { level: 9 }).length;
report(`the wasm: ${wasm.length} bytes, ${gzipped} gzipped`, { met: gzipped <= 600_000, target: "600,000" });

const [{ unpackedSize }] = JSON.parse(
  execSync("npm pack --dry-run --json --ignore-scripts", { cwd: root, encoding: "utf8" }),
);
report(`the tarball, unpacked: ${(unpackedSize / 1e6).toFixed(1)} MB`, { met: unpackedSize <= 7e6, target: "7 MB" });
