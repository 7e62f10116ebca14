// Our own audit-chain vectors.
import { type LogRemark, verifyLog } from "../api/verify-log.js";
import { bytesOf, type CaseResult, meets, type RawText } from "./case.js";

export interface ChainCase {
  id: string;
  files: RawText[];
  keys: string[];
  hmacKeys: string[];
  head?: string;
  expected: object;
}

export async function runChainCase({
  id,
  files,
  keys,
  hmacKeys,
  head: kept,
  expected,
}: ChainCase): Promise<CaseResult> {
  const {
    ok: passes,
    records,
    head,
    problems,
    warnings,
  } = await verifyLog(files.map(bytesOf), { keys, hmacKeys, head: kept });
  const places = (remarks: LogRemark[]): object[] => remarks.map(({ code, file, line }) => ({ code, file, line }));
  const result = { ok: passes, records, head, problems: places(problems), warnings: places(warnings) };
  const ok = meets(result, expected);
  return { id, ok, line: { id, ok, result } };
}
