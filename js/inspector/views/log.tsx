import { useMemo, useState } from "preact/hooks";
import { diffCatalogs } from "../../api/diff.js";
import type { LogVerdict } from "../../api/verify-log.js";
import { type TimelineEntry, timelineEntry } from "../../review/timeline.js";
import { Changes } from "../changes.js";
import { type Loaded, ofKind } from "../files.js";
import { attempt, Empty, Table, Text, useChoice, Verdict } from "../parts.js";
import { useJob } from "../use-job.js";
import type { LogResult } from "../worker.js";
import { Timeline } from "./timeline.js";

const PAGE = 12;
const SHOWN_REMARKS = 5;
// A public key must never be tried as an HMAC secret, or anyone could sign. So this is the reader's choice.
const KEY_USES = [
  { id: "keys", name: "Ed25519 public keys" },
  { id: "hmacKeys", name: "HMAC secrets" },
];

function Remarks({ verdict: { ok, records, problems, warnings }, logs }: { verdict: LogVerdict; logs: Loaded[] }) {
  const list = (remarks: LogVerdict["problems"], label: string) =>
    remarks.slice(0, SHOWN_REMARKS).map(({ code, file, line, message }) => (
      <li key={`${code}${file}:${line}`}>
        {label} at <Text of={`${logs[file]?.name}:${line}`} /> <code>{code}</code> {message}
      </li>
    ));
  return (
    <>
      <Verdict ok={ok}>
        {ok
          ? `Verified ${records.toLocaleString("en")} records.`
          : `The log does not verify. Problems found: ${problems.length}.`}
      </Verdict>
      <ul>
        {list(problems, "Problem")}
        {list(warnings, "Warning")}
      </ul>
    </>
  );
}

function Drift({ entry: { tool, extensions } }: { entry: TimelineEntry }) {
  // Instructions are text, and are compared as a description would be.
  const side = (text: unknown): string =>
    typeof text !== "string"
      ? "[]"
      : text.startsWith("{")
        ? `[${text}]`
        : `[{"name":"instructions","description":${text}}]`;
  const isWhole = ["previous", "current"].every((name) => extensions[name] !== null) && !extensions.fault;
  const { value } = attempt(() => diffCatalogs(side(extensions.previous), side(extensions.current)));
  return (
    <section aria-label="Drift">
      <h3>
        What changed in <Text of={tool} />
      </h3>
      {isWhole && value?.changes.length ? (
        <Changes changes={value.changes} />
      ) : (
        <Empty>The log holds only the digests of this change.</Empty>
      )}
    </section>
  );
}

function Records({ result: { rows, verdict }, logs }: { result: LogResult; logs: Loaded[] }) {
  const first = verdict?.problems[0];
  const broken = useMemo(
    () => rows.findIndex(([file, line]) => file === first?.file && line === first.line),
    [rows, first],
  );
  const [position, jump] = useState(Math.max(broken, 0));
  const entryAt = (index: number): TimelineEntry => {
    const [file = 0, , start = 0, end = 0] = rows[index] ?? [];
    return timelineEntry(new TextDecoder().decode(logs[file]?.bytes.subarray(start, end)));
  };
  const from = Math.max(0, Math.min(position - 2, rows.length - PAGE));
  const table = rows.slice(from, from + PAGE).map(([, line], offset) => {
    const [index, { timestamp, kind, server, tool, summary }] = [from + offset, entryAt(from + offset)];
    return [
      <button key="line" type="button" aria-current={index === position} onClick={() => jump(index)}>
        {line}
        {index === broken && " ✗ broken"}
      </button>,
      <Text key="time" of={timestamp} />,
      <span key="kind" class={`badge ${kind}`}>
        {kind}
      </span>,
      <Text key="what" of={[[server, tool].filter(Boolean).join("/"), summary].filter(Boolean).join(": ")} />,
    ];
  });
  const current = entryAt(position);
  const [following, isDrift] = [entryAt(position + 1), ["drift", "definitions"].includes(current.kind)];
  return (
    <>
      <section class="card">
        <Timeline rows={rows} broken={broken} position={position} onJump={jump} />
      </section>
      {isDrift && <Drift entry={current.kind === "drift" && following.kind === "definitions" ? following : current} />}
      <section class="card">
        <Table label="Records" head={["Line", "Time", "Kind", "What"]} rows={table} />
      </section>
    </>
  );
}

export function LogView({ files }: { files: Loaded[] }) {
  const [use, useControl] = useChoice("The loaded keys are", KEY_USES, KEY_USES[0]);
  const { logs, input } = useMemo(() => {
    // One record on its own is a head, unless there is no other log.
    const [whole, heads, keys] = [
      ofKind(files, "log"),
      ofKind(files, "head"),
      ofKind(files, "key").map(({ bytes }) => bytes),
    ];
    const options =
      keys.length > 0
        ? { [use?.id ?? "keys"]: keys, head: whole.length > 0 ? heads.at(-1)?.bytes : undefined }
        : undefined;
    const chosen = whole.length > 0 ? whole : heads;
    return { logs: chosen, input: chosen.length > 0 ? { logs: chosen.map(({ bytes }) => bytes), options } : undefined };
  }, [files, use]);
  const { share = 0, result, error } = useJob("log", input);
  if (!input)
    return <Empty>Add a signed log, its public key and, to rule out a cut, a head that was kept elsewhere.</Empty>;
  return (
    <>
      <section class="card">
        <div class="controls">{useControl}</div>
        {error && <Verdict ok={false}>{error}</Verdict>}
        {!error && !result && (
          <label>
            Verifying <progress value={share} />
          </label>
        )}
        {result &&
          (result.verdict ? (
            <Remarks verdict={result.verdict} logs={logs} />
          ) : (
            <Verdict ok={undefined}>Not verified. Add the signer's public key.</Verdict>
          ))}
      </section>
      {result && result.rows.length > 0 && <Records result={result} logs={logs} />}
    </>
  );
}
