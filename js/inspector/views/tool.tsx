import type { ToolView } from "../../core/generated.js";
import { toBytes } from "../../core/input.js";
import { core } from "../../core/instance.js";
import type { Detail, Profile } from "../../core/types.js";
import { Code, SeverityBadge, Table, Text, Verdict } from "../parts.js";

export type { ToolView };

type Members = Record<string, unknown>;

const membersOf = (value: unknown): Members => (typeof value === "object" && value !== null ? (value as Members) : {});
const brief = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));

function Parameters({ schema }: { schema: Members }) {
  const required = Array.isArray(schema.required) ? schema.required : [];
  const rows = Object.entries(membersOf(schema.properties)).map(([name, parameter]) => {
    const { type, description, ...rest } = membersOf(parameter);
    const others = Object.entries(rest)
      .map(([keyword, value]) => `${keyword}: ${brief(value)}`)
      .join("\n");
    return [
      <code key="name">
        <Text of={name} />
      </code>,
      <Text key="type" of={type === undefined ? "" : brief(type)} />,
      required.includes(name) ? "yes" : "no",
      <>
        <Text of={description ?? ""} />
        {others && (
          <pre class="quiet">
            <Text of={others} />
          </pre>
        )}
      </>,
    ];
  });
  return rows.length > 0 ? (
    <Table label="Parameters" head={["Name", "Type", "Required", "Description"]} rows={rows} />
  ) : (
    <p class="quiet">None.</p>
  );
}

export function Tool({ view, findings, profile }: { view: ToolView; findings: Detail[]; profile: Profile }) {
  const tool = membersOf(JSON.parse(view.json ?? "{}"));
  const bytes = toBytes(view.json ?? "");
  return (
    <article class="card tool" aria-label="Tool">
      <h3>
        <Text of={view.name} />
      </h3>
      <p class="badges">
        {Object.entries(membersOf(tool.annotations)).map(([name, value]) => (
          <span class="badge" key={name}>
            <Text of={`${name}: ${brief(value)}`} />
          </span>
        ))}
      </p>
      {view.digest ? (
        <Code text={view.digest} label="Copy digest" />
      ) : (
        <Verdict ok={false}>{view.error?.message}</Verdict>
      )}
      {findings.map(({ severity, pointer, message }) => (
        <p key={pointer}>
          <SeverityBadge severity={severity} />{" "}
          <code>
            <Text of={pointer} />
          </code>{" "}
          <Text of={message} />
        </p>
      ))}
      <h4>Description, as a model reads it</h4>
      <pre class="prose">
        <Text of={tool.description ?? ""} />
      </pre>
      <h4>Parameters</h4>
      <Parameters schema={membersOf(tool.inputSchema)} />
      <h4>Not covered by this profile</h4>
      <p>
        {view.uncovered.length > 0 ? (
          <Text of={view.uncovered.join(", ")} />
        ) : (
          "Nothing: the digest covers every member."
        )}
      </p>
      {view.digest && (
        <details>
          <summary>Canonical bytes</summary>
          <Code text={core((wasm) => wasm.toolPreimage(bytes, profile))} label="Copy exact bytes" />
        </details>
      )}
    </article>
  );
}
