import { render } from "preact";
import type { Preloaded } from "../review/preloaded.js";
import { App } from "./app.js";
import { fromBase64 } from "./base64.js";
import { serveJobs } from "./worker.js";

function start(): void {
  const { files, pending }: Preloaded = JSON.parse(document.getElementById("preloaded")?.textContent || '{"files":[]}');
  const given = files.map(({ base64, ...file }) => ({ ...file, bytes: fromBase64(base64) }));
  render(<App given={given} pending={pending} />, document.getElementById("app") ?? document.body);
}

if (typeof document === "undefined") serveJobs();
else start();
