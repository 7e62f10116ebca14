/** Unset in runtimes that have no files. `js/gateway/sdk/open-ledger.ts` has its type. */
export declare const files: unknown;
