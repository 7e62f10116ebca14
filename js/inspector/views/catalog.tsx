import { useMemo } from "preact/hooks";
import type { ToolView } from "../../core/generated.js";
import { core } from "../../core/instance.js";
import type { Change, Profile } from "../../core/types.js";
import { count } from "../../review/subjects.js";
import { useChoice, useField, useKept } from "../controls.js";
import { catalogIn } from "../files/content.js";
import { doubtsAbout, inSlot, type Loaded } from "../files/slots.js";
import { attempt, Code, Empty, SeverityBadge, Text, Verdict } from "../parts.js";
import { usePage } from "../state.js";
import { criticalIn, Tool } from "./tool.js";

const PROFILES = (["full", "sep", "audit-gateway", "trace", "agentavow"] as const).map((id) => ({ id, label: id }));
const NO_TOOLS = new TextEncoder().encode("[]");
const LISTED = 500;
const STEPS: Record<string, number> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  End: LISTED,
  Home: -LISTED,
};

function analyse({ bytes }: Loaded, profile: Profile) {
  const { json, isOnePage } = catalogIn(bytes);
  return {
    digests: attempt(() => core((wasm) => wasm.digestCatalog(json, "file", profile))),
    tools: core((wasm) => wasm.toolViews(json, "file", profile)),
    asNew: new Map(core((wasm) => wasm.diffCatalogs(NO_TOOLS, json, "file")).map((change) => [change.name, change])),
    isOnePage,
  };
}

/** The tool of that very name comes first, then those with it in their name, then those with it anywhere. */
function search(tools: ToolView[], query: string): ToolView[] {
  const wanted = query.toLowerCase();
  const rank = ({ name, json }: ToolView): number =>
    [
      name === query,
      name.toLowerCase() === wanted,
      name.toLowerCase().includes(wanted),
      json?.toLowerCase().includes(wanted),
    ].indexOf(true);
  return query ? tools.filter((tool) => rank(tool) >= 0).sort((left, right) => rank(left) - rank(right)) : tools;
}

const hasHighFinding = (asNew: Change | undefined): boolean =>
  asNew?.findings?.some(({ level }) => level === "high") ?? false;

interface ListProps {
  tools: ToolView[];
  asNew: Map<string, Change>;
  shown: ToolView | undefined;
  onSelect(tool: ToolView): void;
}

/** The whole list is one stop of the Tab key, and the arrow keys move in it. */
function ToolList({ tools, asNew, shown, onSelect }: ListProps) {
  const move = (event: KeyboardEvent, index: number): void => {
    const to = Math.max(0, Math.min(tools.length - 1, index + (STEPS[event.key] ?? 0)));
    if (!STEPS[event.key] || !tools[to]) return;
    event.preventDefault();
    onSelect(tools[to]);
    (event.currentTarget as HTMLElement).closest("ul")?.querySelectorAll("button")[to]?.focus();
  };
  const stop = Math.max(0, tools.indexOf(shown as ToolView));
  return (
    <ul class="list">
      {tools.map((tool, index) => (
        <li key={index}>
          <button
            type="button"
            tabIndex={index === stop ? 0 : -1}
            aria-current={tool === shown}
            onClick={() => onSelect(tool)}
            onKeyDown={(event) => move(event, index)}
          >
            <Text of={tool.name} />{" "}
            {criticalIn(asNew.get(tool.name)).length > 0 && <SeverityBadge severity="critical" />}{" "}
            {hasHighFinding(asNew.get(tool.name)) && <span class="badge high">scan</span>}
          </button>
        </li>
      ))}
    </ul>
  );
}

export function CatalogView() {
  const { files } = usePage();
  const catalogs = inSlot(files, "catalog");
  const { chosen: file, control: fileControl } = useChoice("Catalog", catalogs, { guess: catalogs.at(-1) });
  const profiles = useChoice("Profile", PROFILES, { guess: PROFILES[0] });
  const profile = profiles.chosen?.id ?? "full";
  const [expected, expectedControl] = useField("Expected digest", "sha256:…");
  const [query, queryControl] = useField("Search tools", "Name or text");
  const [selected, select] = useKept(`tool ${file?.id} ${query}`);
  const outcome = useMemo(() => file && attempt(() => analyse(file, profile)), [file, profile]);
  if (!outcome)
    return (
      <Empty>
        Add a saved <code>tools/list</code> response to see its digests and tools.
      </Empty>
    );
  const controls = (
    <div class="controls">
      {fileControl}
      {profiles.control}
      {expectedControl}
    </div>
  );
  if (!outcome.value)
    return (
      <section class="card">
        {controls}
        <Verdict ok={false}>{outcome.error}</Verdict>
      </section>
    );

  const { digests, tools, asNew, isOnePage } = outcome.value;
  const isFlagged = ({ name }: ToolView): boolean =>
    criticalIn(asNew.get(name)).length > 0 || hasHighFinding(asNew.get(name));
  const matching = search(tools, query);
  const shown = tools[Number(selected)] ?? (query ? undefined : matching.find(isFlagged)) ?? matching[0];
  const catalog = digests.value?.catalog;
  const comparison =
    catalog && expected ? attempt(() => core((wasm) => wasm.sameDigest(catalog, expected))) : undefined;
  return (
    <>
      <section class="card">
        {controls}
        <span class="caption">Catalog digest, {count(tools.length, "tool")}</span>
        {catalog ? <Code text={catalog} label="Copy digest" /> : <Verdict ok={false}>{digests.error}</Verdict>}
        {comparison && (
          <Verdict ok={comparison.value} doubts={doubtsAbout(files)}>
            {comparison.error ?? (comparison.value ? "It is the expected digest." : "It is not the expected digest.")}
          </Verdict>
        )}
        {isOnePage && <Verdict ok={undefined}>This is one page of a longer list.</Verdict>}
        {digests.value?.findings.map(({ code, tool }) => (
          <Verdict key={code + tool} ok={undefined}>
            <Text of={`${tool}: ${code.replace("_", " ")}`} />
          </Verdict>
        ))}
      </section>
      <div class="split">
        <section class="card" aria-label="Tools">
          {queryControl}
          <ToolList
            tools={matching.slice(0, LISTED)}
            asNew={asNew}
            shown={shown}
            onSelect={(tool) => select(String(tools.indexOf(tool)))}
          />
          {matching.length > LISTED && <p class="quiet">Search to see the other {matching.length - LISTED}.</p>}
        </section>
        {shown ? (
          <Tool key={shown} view={shown} asNew={asNew.get(shown.name)} profile={profile} />
        ) : (
          <Empty>No tool matches.</Empty>
        )}
      </div>
    </>
  );
}
