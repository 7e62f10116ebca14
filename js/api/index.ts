export { type AttestationCode, DefsealError, type ErrorCode, type Place } from "../core/errors.js";
export type { TrustOptions } from "../core/trust.js";
export type * from "../core/types.js";
export * from "./attestation-gate.js";
export { diffCatalogs } from "./diff.js";
export { canonicalize, digestCatalog, digestTool } from "./digest.js";
export * from "./signed-objects.js";
export { type HolderProof, type TokenMismatch, type TokenOptions, type TokenVerdict, verifyToken } from "./token.js";
export { type LogInput, type LogRemark, type LogVerdict, type VerifyLogOptions, verifyLog } from "./verify-log.js";
