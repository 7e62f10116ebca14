import { useMemo } from "preact/hooks";
import { type CoreObject, core, Handle, reveal } from "../../core/instance.js";
import type { Change } from "../../core/types.js";
import { shellWord } from "../../review/shell.js";
import { Changes } from "../changes.js";
import { type Loaded, ofKind } from "../files.js";
import { Code, Empty, useChoice, Verdict } from "../parts.js";

interface Baseline {
  id: string;
  name: string;
  file: Loaded;
  /** Set for a server in a lock. */
  server?: string;
}

const inLock = <T,>({ bytes }: Loaded, work: (lock: CoreObject<"Lock">) => T): T =>
  new Handle((wasm) => new wasm.Lock(bytes)).useAndFree(work);

function baselinesIn(files: Loaded[]): Baseline[] {
  const pins = ofKind(files, "lock").flatMap((file) =>
    inLock(file, (lock) => lock.summaries()).map(({ server }) => ({
      id: `${file.id}/${server}`,
      name: `${server} in ${file.name}`,
      file,
      server,
    })),
  );
  return [...pins, ...ofKind(files, "catalog").map((file) => ({ id: `${file.id}`, name: file.name, file }))];
}

function compare({ file, server }: Baseline, { bytes, kind }: Loaded): Change[] {
  if (server === undefined) return core((wasm) => wasm.diffCatalogs(file.bytes, bytes, "file"));
  return inLock(file, (lock) => lock.check(server, bytes, kind === "pending" ? "survey" : "file"));
}

function approveCommand({ file, server }: Baseline, { name, pending }: Loaded, changes: Change[]): string {
  const word = (text: string): string => shellWord(reveal(text));
  if (pending)
    return [pending.command, ...changes.flatMap(({ newDigest }) => (newDigest ? `--digest ${newDigest}` : []))].join(
      " ",
    );
  const path = word(name.startsWith("-") ? `./${name}` : name);
  return server === undefined
    ? `defseal approve NAME ${path}`
    : `defseal approve ${word(server)} ${path} --lock ${word(file.name)}`;
}

export function CompareView({ files }: { files: Loaded[] }) {
  const served = ofKind(files, "catalog", "pending");
  const [after, afterControl] = useChoice("After", served, ofKind(served, "pending")[0] ?? served.at(-1));
  const all = useMemo(() => baselinesIn(files), [files]);
  const baselines = after?.pending
    ? all.filter(({ server, file }) => server === after.pending?.server && file.name === after.pending?.lock)
    : all;
  const [before, beforeControl] = useChoice(
    "Before",
    baselines,
    baselines.find(({ file }) => file !== after),
  );
  const changes = useMemo(() => before && after && compare(before, after), [before, after]);
  if (!before || !after || !changes)
    return <Empty>Add two catalogs, or a lock and a catalog, to see what changed.</Empty>;
  const worst = changes[0]?.severity;
  return (
    <>
      <section class="card">
        <div class="controls">
          {beforeControl}
          {afterControl}
        </div>
        <Verdict ok={!worst || worst === "equivalent"}>
          {worst ? `${changes.length} of the definitions changed, at worst ${worst}.` : "No tool differs."}
        </Verdict>
        {worst && <Code text={approveCommand(before, after, changes)} label="Copy command" />}
      </section>
      <Changes key={`${before.id} ${after.id}`} changes={changes} />
    </>
  );
}
