/** What each runtime's loader provides. */
export declare function compile(): WebAssembly.Module;
export declare const hasFiles: boolean;
export declare const hostHash: { sha256(bytes: Uint8Array, digest: Uint8Array): void } | undefined;
/** Set where a thread can be started from a script's text, with nothing that a page's policy could forbid. */
export declare const threads: unknown;
