// For browsers and bundlers. The wasm is inside the JavaScript, so nothing is fetched and no plugin is needed.
// It is gzipped. The browser's own DecompressionStream would make every function of the library asynchronous.
import { gunzipSync } from "fflate";
import base64 from "./wasm/base64.js";

export function compile() {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new WebAssembly.Module(gunzipSync(bytes));
}

export const hasFiles = false;
export const hostHash = undefined;
export const threads = undefined;
