import type { ToolView } from "../../core/generated.js";
import { toBytes } from "../../core/input.js";
import { core } from "../../core/instance.js";
import type { Change, Profile } from "../../core/types.js";
import { Finding } from "../changes.js";
import { Definition } from "../definition.js";
import { Code, Folded, SeverityBadge, Text, Verdict } from "../parts.js";

export const criticalIn = (asNew: Change | undefined) =>
  asNew?.details.filter(({ severity }) => severity === "critical") ?? [];

/** `asNew` is the tool as a change from nothing, which has what a scan finds in it. */
export function Tool({ view, asNew, profile }: { view: ToolView; asNew: Change | undefined; profile: Profile }) {
  const bytes = toBytes(view.json ?? "");
  return (
    <article class="card tool" aria-label="Tool">
      <h3>
        <Text of={view.name} />
      </h3>
      {view.digest ? (
        <Code text={view.digest} label="Copy digest" />
      ) : (
        <Verdict ok={false}>{view.error?.message}</Verdict>
      )}
      {criticalIn(asNew).map(({ severity, pointer, message }) => (
        <p key={pointer}>
          <SeverityBadge severity={severity} />{" "}
          <code>
            <Text of={pointer} />
          </code>{" "}
          <Text of={message} />
        </p>
      ))}
      <ul class="plain">
        {asNew?.findings?.map((finding, index) => (
          <Finding key={index} finding={finding} />
        ))}
      </ul>
      <Definition of={JSON.parse(view.json ?? "{}")} name={view.name} />
      <h4>Not covered by this profile</h4>
      <p>
        {view.uncovered.length > 0 ? (
          <Text of={view.uncovered.join(", ")} />
        ) : (
          "Nothing: the digest covers every member."
        )}
      </p>
      {view.digest && (
        <Folded
          summary="Canonical bytes"
          content={() => <Code text={core((wasm) => wasm.toolPreimage(bytes, profile))} label="Copy exact bytes" />}
        />
      )}
    </article>
  );
}
