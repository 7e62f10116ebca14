/** Unset in runtimes that have no files. `js/gateway/sdk/guarded-transport.ts` has its type. */
export declare const openPathLedger: unknown;
