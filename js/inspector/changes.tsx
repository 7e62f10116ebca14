import { useMemo, useState } from "preact/hooks";
import type { Change, Detail } from "../core/types.js";
import { type Group, groupChanges } from "../review/groups.js";
import { wordDiff } from "../review/words.js";
import { SeverityBadge, Text } from "./parts.js";

const AT_A_TIME = 40;

function SideBySide({ detail: { before, after } }: { detail: Detail }) {
  const words = typeof before === "string" && typeof after === "string" ? wordDiff(before, after) : undefined;
  const side = (title: string, value: unknown, Mark: "del" | "ins", other: string) => (
    <div>
      <span class="caption">{title}</span>
      <pre>
        {words
          ?.filter(({ change }) => change !== other)
          .map(({ text, change }, index) =>
            change === "same" ? (
              <Text key={index} of={text} />
            ) : (
              <Mark key={index}>
                <Text of={text} />
              </Mark>
            ),
          ) ??
          (value === undefined ? (
            <span class="quiet">nothing</span>
          ) : (
            <Mark>
              <Text of={value} />
            </Mark>
          ))}
      </pre>
    </div>
  );
  return (
    <div class="sides">
      {side("Before", before, "del", "added")}
      {side("After", after, "ins", "removed")}
    </div>
  );
}

function ChangeCard({ group: { detail, changes, places, varies } }: { group: Group }) {
  const hasValues = !varies && (detail.before !== undefined || detail.after !== undefined);
  const isFinding = detail.rule === "hidden_characters";
  return (
    <li class={`card change ${detail.severity}`}>
      <p>
        <SeverityBadge severity={detail.severity} />{" "}
        <strong>
          <Text of={changes.map(({ name }) => name).join(", ")} />
        </strong>{" "}
        <code class="quiet">{varies ? `${places} places` : <Text of={detail.pointer} />}</code>
      </p>
      <p>
        <Text of={detail.message} />
      </p>
      {hasValues && !isFinding && <SideBySide detail={detail} />}
    </li>
  );
}

/** Worst first, a screenful at a time. */
export function Changes({ changes }: { changes: Change[] }) {
  const groups = useMemo(() => groupChanges(changes), [changes]);
  const [shown, setShown] = useState(AT_A_TIME);
  return (
    <>
      <ol class="changes">
        {groups.slice(0, shown).map((group, index) => (
          <ChangeCard key={index} group={group} />
        ))}
      </ol>
      {groups.length > shown && (
        <button type="button" onClick={() => setShown(shown * 2)}>
          Show more ({groups.length - shown} left)
        </button>
      )}
    </>
  );
}
