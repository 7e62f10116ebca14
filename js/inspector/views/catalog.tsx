import { useMemo, useState } from "preact/hooks";
import { core } from "../../core/instance.js";
import type { Profile } from "../../core/types.js";
import { type Loaded, ofKind } from "../files.js";
import { attempt, Code, Empty, SeverityBadge, Text, useChoice, useField, Verdict } from "../parts.js";
import { Tool, type ToolView } from "./tool.js";

const PROFILES = (["full", "sep", "audit-gateway", "trace", "agentavow"] as const).map((name) => ({ id: name, name }));
const NO_TOOLS = new TextEncoder().encode("[]");
const LISTED = 500;

function analyse({ bytes }: Loaded, profile: Profile) {
  const asNew = core((wasm) => wasm.diffCatalogs(NO_TOOLS, bytes, "file"));
  return {
    digests: attempt(() => core((wasm) => wasm.digestCatalog(bytes, "file", profile))),
    tools: core((wasm) => wasm.toolViews(bytes, "file", profile)),
    findings: new Map(
      asNew.map(({ name, details }) => [name, details.filter(({ severity }) => severity === "critical")]),
    ),
    isIncomplete: core((wasm) => wasm.isIncomplete(bytes, "file")),
  };
}

export function CatalogView({ files }: { files: Loaded[] }) {
  const catalogs = ofKind(files, "catalog");
  const [file, fileControl] = useChoice("Catalog", catalogs, catalogs.at(-1));
  const [{ id: profile } = { id: "full" as const }, profileControl] = useChoice("Profile", PROFILES, PROFILES[0]);
  const [expected, expectedControl] = useField("Expected digest", "sha256:…");
  const [query, queryControl] = useField("Search tools", "Name or text", "search");
  const [selected, select] = useState<number>();
  const analysis = useMemo(() => file && analyse(file, profile), [file, profile]);
  if (!analysis)
    return (
      <Empty>
        Add a saved <code>tools/list</code> response to see its digests and tools.
      </Empty>
    );

  const { digests, tools, findings, isIncomplete } = analysis;
  const isFlagged = ({ name }: ToolView): boolean => Boolean(findings.get(name)?.length);
  const matching = tools.filter(
    ({ name, json }) => !query || (json ?? name).toLowerCase().includes(query.toLowerCase()),
  );
  const shown = matching.find((tool) => tool === tools[selected ?? -1]) ?? matching.find(isFlagged) ?? matching[0];
  const catalog = digests.value?.catalog;
  const comparison =
    catalog && expected ? attempt(() => core((wasm) => wasm.sameDigest(catalog, expected))) : undefined;
  return (
    <>
      <section class="card">
        <div class="controls">
          {fileControl}
          {profileControl}
          {expectedControl}
        </div>
        <span class="caption">Catalog digest, {tools.length} tools</span>
        {catalog ? <Code text={catalog} label="Copy digest" /> : <Verdict ok={false}>{digests.error}</Verdict>}
        {comparison && (
          <Verdict ok={comparison.value}>
            {comparison.error ?? (comparison.value ? "It is the expected digest." : "It is not the expected digest.")}
          </Verdict>
        )}
        {isIncomplete && <Verdict ok={undefined}>This is one page of a longer list.</Verdict>}
        {digests.value?.findings.map(({ code, tool }) => (
          <Verdict key={code + tool} ok={undefined}>
            <Text of={`${tool}: ${code.replace("_", " ")}`} />
          </Verdict>
        ))}
      </section>
      <div class="split">
        <section class="card" aria-label="Tools">
          {queryControl}
          <ul class="list">
            {matching.slice(0, LISTED).map((tool, index) => (
              <li key={index}>
                <button type="button" aria-current={tool === shown} onClick={() => select(tools.indexOf(tool))}>
                  <Text of={tool.name} /> {isFlagged(tool) && <SeverityBadge severity="critical" />}
                </button>
              </li>
            ))}
          </ul>
          {matching.length > LISTED && <p class="quiet">Search to see the other {matching.length - LISTED}.</p>}
        </section>
        {shown ? (
          <Tool view={shown} findings={findings.get(shown.name) ?? []} profile={profile} />
        ) : (
          <Empty>No tool matches.</Empty>
        )}
      </div>
    </>
  );
}
