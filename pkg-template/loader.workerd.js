// workerd runs only wasm that was compiled when the worker was deployed.
import compiled from "./wasm/defseal.wasm";

export const compile = () => compiled;
export const hasFiles = false;
export const hostHash = undefined;
export const threads = undefined;
