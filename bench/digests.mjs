// Bytes to digests through the public API, against JSON.parse + canonicalize + node:crypto.
import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { createRequire } from "node:module";
import { digestCatalog } from "defseal";
import { buildSync } from "esbuild";
import { root } from "../scripts/toolchain.mjs";
import { launch } from "../tests/support/browser.mjs";
import { median, race, realCatalogs, report } from "./measure.mjs";

/** @type {(value: unknown) => string} */
const canonicalize = createRequire(import.meta.url)("canonicalize");

/** The same work as ours, less the strictness and the key encoding. @param {Buffer} bytes */
function peer(bytes) {
  /** @type {{ name: string }[]} */
  const tools = JSON.parse(bytes.toString()).result.tools;
  const lines = tools
    .map((tool) => [`tool:${tool.name}`, hash("sha256", canonicalize({ profile: "defseal.tool.v1", tool }))])
    .sort(([left = ""], [right = ""]) => (left < right ? -1 : 1))
    .map(([key, digest]) => `${key}=sha256:${digest}`);
  return `sha256:${hash("sha256", lines.join("\n"))}`;
}

const catalogs = [...realCatalogs().values()];
for (const bytes of catalogs) assert.equal(digestCatalog(bytes).catalog, peer(bytes));

const megabytes = catalogs.reduce((sum, bytes) => sum + bytes.length, 0) / 1e6;
const [theirs = 0, ours = 0, sep = 0] = race(
  [
    () => catalogs.map(peer),
    () => catalogs.map((bytes) => digestCatalog(bytes)),
    () => catalogs.map((bytes) => digestCatalog(bytes, { profile: "sep" })),
  ],
  60,
  15,
);
report(`${catalogs.length} catalogs, ${megabytes.toFixed(2)} MB: peer ${theirs.toFixed(1)} ms`);
report(`full: ${ours.toFixed(1)} ms, ${(theirs / ours).toFixed(2)}× the peer`, {
  met: theirs / ours >= 5,
  target: "5×",
});
report(`sep, which also resolves $ref: ${sep.toFixed(1)} ms, ${(theirs / sep).toFixed(2)}× the peer`);

// A browser has no synchronous hash, so there the peer is `canonicalize` with WebCrypto.
const IN_BROWSER = `
  import canonicalize from "canonicalize";
  import { digestCatalog } from "./dist/browser.js";
  const sha256 = (text) => crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  const peer = (bytes) => Promise.all(
    JSON.parse(new TextDecoder().decode(bytes)).result.tools.map((tool) => sha256(canonicalize({ profile: "defseal.tool.v1", tool }))));
  window.race = async (texts) => {
    const [catalogs, times] = [texts.map((text) => new TextEncoder().encode(text)), [[], []]];
    for (let round = 0; round < 50; round++) {
      for (const [index, digest] of [peer, (bytes) => digestCatalog(bytes)].entries()) {
        const start = performance.now();
        for (const bytes of catalogs) await digest(bytes);
        times[index].push(performance.now() - start);
      }
    }
    return times;
  };`;
const { outputFiles } = buildSync({ stdin: { contents: IN_BROWSER, resolveDir: root }, bundle: true, write: false });
const browser = await launch();
const page = await browser.newPage();
// WebCrypto is only in a page that has an origin, which a blank one lacks.
await page.goto(new URL(".", import.meta.url).href);
await page.evaluate(outputFiles[0]?.text ?? "");
/** @type {number[][]} */
const times = await page.evaluate(`race(${JSON.stringify(catalogs.map(String))})`);
const [itsPeer = 0, inBrowser = 0] = times.map((all) => median(all.slice(15)));
report(`full, in Chromium: ${inBrowser.toFixed(1)} ms, ${(itsPeer / inBrowser).toFixed(2)}× its peer`);
await browser.close();
