import { useMemo } from "preact/hooks";
import { ENTRY_KINDS } from "../../review/timeline.js";
import type { Row } from "../worker.js";

const COLUMNS = 200;
/** Each has a lane of its own, so colour is never the only sign. */
const LANES = [
  ["drift", "Drifts"],
  ["refusal", "Refusals"],
  ["checkpoint", "Checkpoints"],
] as const;

interface Props {
  rows: Row[];
  /** The index of the first broken record, or -1. */
  broken: number;
  position: number;
  onJump(index: number): void;
}

export function Timeline({ rows, broken, position, onJump }: Props) {
  const columnOf = (index: number): number => Math.floor((index / rows.length) * COLUMNS);
  const lanes = useMemo(
    () =>
      LANES.map(([kind, label]) => ({
        kind,
        label,
        indexes: rows.flatMap((row, index) => (ENTRY_KINDS[row[4]] === kind ? index : [])),
      })),
    [rows],
  );
  return (
    <div class="timeline">
      {[...lanes, ...(broken < 0 ? [] : [{ kind: "broken", label: "First problem", indexes: [broken] }])].map(
        ({ kind, label, indexes }) => (
          <>
            <button
              type="button"
              disabled={indexes.length === 0}
              onClick={() => onJump(indexes.find((index) => index > position) ?? indexes[0] ?? 0)}
            >
              {label} {kind !== "broken" && `(${indexes.length})`}
            </button>
            <svg
              viewBox={`0 0 ${COLUMNS} 10`}
              preserveAspectRatio="none"
              role="img"
              aria-label={`${label} along the log`}
            >
              {[...new Set(indexes.map(columnOf))].map((column) => (
                <rect key={column} class={kind} x={column} y="1" width="1.2" height="8" />
              ))}
              <rect class="position" x={columnOf(position)} y="0" width="0.25" height="10" />
            </svg>
          </>
        ),
      )}
      <span class="caption">Record {position + 1}</span>
      <input
        type="range"
        aria-label="Position in the log"
        min={0}
        max={rows.length - 1}
        value={position}
        onInput={(event) => onJump(Number(event.currentTarget.value))}
      />
    </div>
  );
}
