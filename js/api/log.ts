export type { LogEvent } from "./log-events.js";
export { type AuditLog, type CheckpointOptions, type LogOptions, openLog } from "./open-log.js";
export { type LogInput, type LogRemark, type LogVerdict, type VerifyLogOptions, verifyLog } from "./verify-log.js";
