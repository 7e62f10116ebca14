import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { root } from "./support/harness.mjs";

const read = (path) => readFileSync(join(root, path), "utf8");
const all = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);

test("every error code of the core has a type, and every type is documented", () => {
  const typed = all(read("js/errors.ts"), /^ {2}\| "(\w+)"/gm);
  const ofCore = all(read("src/base/error.rs"), /^ {4}[A-Z]\w+ "(\w+)" "/gm);
  const documented = all(read("docs/errors.md"), /^\| (`.*?) \|/gm).flatMap((cell) => all(cell, /`(\w+)`/g));
  assert.ok(ofCore.includes("invalid_json"));
  assert.deepEqual(
    ofCore.filter((code) => !typed.includes(code)),
    [],
  );
  assert.deepEqual(
    typed.filter((code) => !documented.includes(code)),
    [],
  );
});

test("every rule of the diff and every finding in a log is documented", () => {
  for (const [source, page] of [
    ["src/definitions/diff/rule.rs", "docs/review.md"],
    ["src/evidence/log/verdict.rs", "docs/log-format.md"],
  ]) {
    const codes = all(read(source), /^ {4}[A-Z]\w+ "(\w+)" "/gm);
    assert.ok(codes.length > 20);
    assert.deepEqual(
      codes.filter((code) => !read(page).includes(`\`${code}\``)),
      [],
    );
  }
});
