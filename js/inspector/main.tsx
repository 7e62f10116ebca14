import { render } from "preact";
import type { Preloaded } from "../review/preloaded.js";
import { App } from "./app.js";
import { serveJobs } from "./worker.js";

function start(): void {
  const { files, pending }: Preloaded = JSON.parse(document.getElementById("preloaded")?.textContent || '{"files":[]}');
  const given = files.map(({ base64, ...file }) => {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
    return { ...file, bytes };
  });
  render(<App given={given} pending={pending} />, document.getElementById("app") ?? document.body);
}

if (typeof document === "undefined") serveJobs();
else start();
