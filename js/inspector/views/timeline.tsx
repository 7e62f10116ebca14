import { useMemo } from "preact/hooks";
import { countOf, type LogIndex, whereIn } from "../log-index.js";

const COLUMNS = 200;
/** Each has a lane of its own, so colour is never the only sign. */
const LANES = [
  ["drift", "Drifts"],
  ["refusal", "Refusals"],
  ["checkpoint", "Checkpoints"],
] as const;

interface Props {
  index: LogIndex;
  /** The numbers of the records that have a problem. */
  broken: number[];
  position: number;
  onJump(index: number): void;
}

export function Timeline({ index: records, broken, position, onJump }: Props) {
  const columnOf = (index: number): number => Math.floor((index / countOf(records)) * COLUMNS);
  const lanes = useMemo(
    () =>
      LANES.map(([kind, label]) => ({
        kind,
        label,
        indexes: whereIn(records, (_file, _line, found) => found === kind),
      })),
    [records],
  );
  return (
    <div class="timeline">
      {[...lanes, ...(broken.length > 0 ? [{ kind: "broken", label: "Problems", indexes: broken }] : [])].map(
        ({ kind, label, indexes }) => (
          <>
            <button
              type="button"
              disabled={indexes.length === 0}
              onClick={() => onJump(indexes.find((index) => index > position) ?? indexes[0] ?? 0)}
            >
              {label} ({indexes.length})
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
        max={countOf(records) - 1}
        value={position}
        onInput={(event) => onJump(Number(event.currentTarget.value))}
      />
    </div>
  );
}
