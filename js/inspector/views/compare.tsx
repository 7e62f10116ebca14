import { useMemo } from "preact/hooks";
import { isAtLeast } from "../../review/groups.js";
import { Changes, Risks } from "../changes.js";
import { approval, baselinesFor, compare, likeliest } from "../comparison.js";
import { useChoice } from "../controls.js";
import { doubtsAbout, inSlot } from "../files/slots.js";
import { attempt, Code, Empty, Text, Verdict } from "../parts.js";
import { usePage } from "../state.js";

export function CompareView() {
  const { files } = usePage();
  const [catalogs, locks] = [inSlot(files, "catalog"), inSlot(files, "lock")];
  const afters = useChoice("After", [...catalogs, ...locks], { guess: catalogs.at(-1) ?? locks.at(-1) });
  const after = afters.chosen;
  const baselines = useMemo(() => baselinesFor(after, files), [after, files]);
  const befores = useChoice("Before", baselines, {
    guess: useMemo(() => likeliest(baselines, after), [baselines]),
    scope: after?.id,
  });
  const before = befores.chosen;
  const { value, error } = useMemo(() => {
    if (!before || !after) return {};
    return attempt(() => {
      const comparison = compare(before, after);
      return { ...comparison, offer: approval(before, after, comparison, files) };
    });
  }, [before, after]);
  if (!after || baselines.length === 0)
    return <Empty>Add two catalogs, a lock and a catalog, or two locks, to see what changed.</Empty>;

  const unused = [...catalogs, ...locks].filter(
    (file) => file !== after && file !== before?.file && !(afters.isPicked || befores.isPicked),
  );
  const doubts = [
    ...doubtsAbout(files),
    ...(before
      ? unused.map(({ label }) => `${label} is not compared`)
      : ["choose Before, since nothing clearly belongs with this file"]),
    ...(value?.pages ?? []).map(({ label }) => `${label} is one page of a longer list`),
  ];
  const { changes = [], offer } = value ?? {};
  const worst = (["critical", "major", "minor", "equivalent"] as const).find((level) =>
    changes.some(({ severity }) => severity === level),
  );
  const outcome = worst ? `${changes.length} of the definitions changed, at worst ${worst}.` : "No tool differs.";
  return (
    <>
      <section class="card">
        <div class="controls">
          {befores.control}
          {afters.control}
        </div>
        {before?.server !== undefined && !befores.isPicked && (
          <p class="quiet">That pin is a guess: it shares most tools with the catalog.</p>
        )}
        <Verdict ok={error ? false : value && !(worst && isAtLeast(worst, "minor"))} doubts={doubts}>
          {error ?? (value && outcome)}
        </Verdict>
        <Risks changes={changes} />
        {worst && offer && "reason" in offer && (
          <p class="quiet">
            No command to approve this: <Text of={offer.reason} />
          </p>
        )}
        {worst && offer && "command" in offer && (
          <>
            <span class="caption">To approve exactly this, where the two files are</span>
            <Code text={offer.command} label="Copy command" />
          </>
        )}
      </section>
      <Changes key={`${before?.id} ${after.id}`} changes={changes} />
    </>
  );
}
