// For browsers and bundlers. The wasm is inside the JavaScript, so nothing is fetched and no plugin is needed.
import base64 from "./wasm/base64.js";

export function compile() {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new WebAssembly.Module(bytes);
}

export const hostHash = undefined;
export const threads = undefined;
