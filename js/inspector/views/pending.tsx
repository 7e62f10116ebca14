import type { Pending, Upgrade } from "../../review/preloaded.js";
import { count } from "../../review/subjects.js";
import { Changes, Risks } from "../changes.js";
import { Code, Text, Verdict } from "../parts.js";

function Server({ upgrade: { server, lock, changes, command }, id }: { upgrade: Upgrade; id: string }) {
  return (
    <section id={id} class="upgrade" aria-labelledby={`${id}-name`}>
      <div class="card">
        <h3 id={`${id}-name`} tabIndex={-1}>
          <Text of={server} />{" "}
          <span class="quiet">
            <Text of={lock} />
          </span>
        </h3>
        <Risks changes={changes} />
        {command ? (
          <Code text={command} label="Copy command" />
        ) : (
          <p>None of this can be approved. The server must mend it.</p>
        )}
      </div>
      <Changes changes={changes} />
    </section>
  );
}

export function PendingView({ pending: { upgrades, unreadable, time } }: { pending: Pending }) {
  const withheld = upgrades.reduce((sum, { changes }) => sum + changes.length, 0);
  return (
    <>
      <section class="card">
        <Verdict ok={upgrades.length === 0} doubts={unreadable}>
          {upgrades.length === 0
            ? "Nothing is pending"
            : `${count(withheld, "definition")} withheld, of ${count(upgrades.length, "server")}`}
          {unreadable.length > 0 ? ", as far as can be read." : "."}
        </Verdict>
        <p class="quiet">
          As of {new Date(time).toLocaleString()}. Run <code>defseal inspect</code> again to see later changes.
        </p>
        {upgrades.length > 1 && (
          <ol class="plain overview" aria-label="Servers, highest risk first">
            {upgrades.map(({ server, changes }, index) => (
              <li key={index}>
                <button type="button" onClick={() => document.getElementById(`server-${index}-name`)?.focus()}>
                  <Text of={server} />
                </button>
                <Risks changes={changes} />
              </li>
            ))}
          </ol>
        )}
      </section>
      {upgrades.map((upgrade, index) => (
        <Server key={index} id={`server-${index}`} upgrade={upgrade} />
      ))}
    </>
  );
}
