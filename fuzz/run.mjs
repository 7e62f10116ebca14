// `npm run fuzz [TARGET…]`: each target for FUZZ_SECONDS, then all that it found again inside wasm.
import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { filesUnder, root, run, WASM_TARGET, wasmEnvironment } from "../scripts/toolchain.mjs";
import { dictionary, SEEDS } from "./seeds.mjs";

const work = join(root, "target/fuzz");
// The targets have no unsafe code, so there is little for a sanitizer to find, and without one a stable compiler will do.
const build = ["--sanitizer=none", "--dev", "--features=libfuzzer", `--target-dir=${work}`];
const env = { CARGO_PROFILE_DEV_OPT_LEVEL: "3" };
const limits = [`-max_total_time=${process.env.FUZZ_SECONDS ?? 300}`, "-timeout=10", "-rss_limit_mb=512"];
/** Each byte of the model's input is an event, so very many runs need short inputs. */
const ofModel = process.env.FUZZ_RUNS ? ["-max_len=128", `-runs=${process.env.FUZZ_RUNS}`] : ["-max_len=8192"];
// Without the second flag, the few large inputs would take nearly all the time.
const ofReaders = [`-max_len=${2 ** 20}`, "-entropic_scale_per_exec_time=1"];

if (spawnSync("cargo", ["fuzz", "--version"]).status !== 0) run("cargo", ["install", "--locked", "cargo-fuzz"]);
mkdirSync(work, { recursive: true });
writeFileSync(join(work, "words"), dictionary(filesUnder("src")));

for (const target of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SEEDS)) {
  if (!(target in SEEDS))
    throw new Error(`There is no target ${target}. Choose from ${Object.keys(SEEDS).join(", ")}.`);
  const corpus = join(work, "corpus", target);
  mkdirSync(corpus, { recursive: true });
  for (const [index, seed] of SEEDS[target].entries()) writeFileSync(join(corpus, `seed-${index}`), seed);
  // Left to itself, libFuzzer would take hours to grow an input to the limit.
  if (target !== "guard") writeFileSync(join(corpus, "seed-large"), Buffer.alloc(2 ** 20, SEEDS[target].at(-1)));
  const options = [
    ...limits,
    ...(target === "guard" ? ofModel : ofReaders),
    `-dict=${join(work, "words")}`,
    "-verbosity=0",
    "-print_final_stats=1",
  ];
  run("cargo", ["fuzz", "run", ...build, target, corpus, "--", ...options], { env });
}

if (!process.env.FUZZ_NATIVE_ONLY) {
  run("cargo", ["test", "--release", "--locked", "--package=defseal-fuzz", "--test=replay", "--target", WASM_TARGET], {
    env: { ...wasmEnvironment(), DEFSEAL_FUZZ_INPUTS: join(work, "corpus"), WASM_BINDGEN_TEST_TIMEOUT: "3600" },
  });
}
