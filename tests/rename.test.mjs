import assert from "node:assert/strict";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { test } from "node:test";
import { writeAtomically } from "../dist/store/write.js";
import { workspace } from "./support/harness.mjs";

for (const [platform, code, refusals, attempts, content] of [
  ["win32", "EPERM", 2, 3, "new"],
  ["win32", "EBUSY", 1, 2, "new"],
  ["win32", "EBUSY", 100, 9, "old"],
  ["win32", "ENOSPC", 1, 1, "old"],
  ["linux", "EPERM", 1, 1, "old"],
]) {
  test(`on ${platform}, ${refusals} × ${code} from a rename leaves the ${content} file`, (t) => {
    const space = workspace(t);
    const [path, rename, actual] = [space.path(space.write("file", "old")), fs.renameSync, process.platform];
    let calls = 0;
    const mocked = t.mock.method(fs, "renameSync", (from, to) => {
      if (++calls <= refusals) throw Object.assign(new Error(code), { code });
      rename(from, to);
    });
    syncBuiltinESMExports();
    Object.defineProperty(process, "platform", { value: platform });
    try {
      if (content === "new") writeAtomically(path, "new");
      else assert.throws(() => writeAtomically(path, "new"), { code: "write_failed" });
    } finally {
      Object.defineProperty(process, "platform", { value: actual });
      mocked.mock.restore();
      syncBuiltinESMExports();
    }
    assert.deepEqual([calls, space.read("file"), fs.readdirSync(space.folder)], [attempts, content, ["file"]]);
  });
}
