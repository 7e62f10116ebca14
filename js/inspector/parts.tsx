// Small pieces that every view uses. Text from a file enters the page only through `Text`.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { asDefsealError } from "../core/errors.js";
import { reveal } from "../core/instance.js";
import type { Severity } from "../core/types.js";

type Children = { children: ComponentChildren };

/** Hidden characters are shown as marked escapes. */
export function Text({ of }: { of: unknown }) {
  const shown = reveal(typeof of === "string" ? of : (JSON.stringify(of, null, 2) ?? ""), true);
  return (
    <bdi>
      {shown
        .split(/(\\u\{[\dA-F]+\}|\\tags\{.*?\})/)
        .map((part, index) => (index % 2 ? <mark key={part}>{part}</mark> : part))}
    </bdi>
  );
}

const SIGNS: Record<Severity, string> = { critical: "◆", major: "▲", minor: "●", equivalent: "=" };

export function SeverityBadge({ severity }: { severity: Severity }) {
  return (
    <span class={`badge ${severity}`}>
      <span aria-hidden="true">{SIGNS[severity]}</span> {severity}
    </span>
  );
}

export function Verdict({ ok, children }: { ok: boolean | undefined } & Children) {
  const [tone, sign] = ok === undefined ? ["minor", "!"] : ok ? ["good", "✓"] : ["major", "✗"];
  return (
    <p class={`verdict ${tone}`} role="status">
      <strong>{sign}</strong> <span>{children}</span>
    </p>
  );
}

export function Copy({ text, label }: { text: string; label: string }) {
  const [outcome, setOutcome] = useState<[string, string]>();
  const copy = async (): Promise<void> => navigator.clipboard.writeText(text);
  const onClick = (): void =>
    void copy().then(
      () => setOutcome([text, "Copied"]),
      () => setOutcome([text, "Select it to copy"]),
    );
  return (
    <button type="button" onClick={onClick}>
      {outcome?.[0] === text ? outcome[1] : label}
    </button>
  );
}

export function Code({ text, label }: { text: string; label: string }) {
  return (
    <div class="code">
      <code>
        <Text of={text} />
      </code>
      <Copy text={text} label={label} />
    </div>
  );
}

export function Empty({ children }: Children) {
  return <p class="empty">{children}</p>;
}

/** One of `options`, with a labelled list to choose it from. */
export function useChoice<Option extends { name: string; id: unknown }>(
  label: string,
  options: Option[],
  fallback: Option | undefined,
) {
  const [id, setId] = useState<unknown>();
  const chosen = options.find((option) => option.id === id) ?? fallback;
  const control = (
    <label>
      {label}
      <select
        value={chosen ? options.indexOf(chosen) : -1}
        onChange={(event) => setId(options[Number(event.currentTarget.value)]?.id)}
      >
        {!chosen && <option value={-1}>None</option>}
        {options.map((option, index) => (
          <option key={option.id} value={index}>
            {reveal(option.name)}
          </option>
        ))}
      </select>
    </label>
  );
  return [chosen, control] as const;
}

export function useField(label: string, placeholder: string, mode: "text" | "search" = "text") {
  const [value, setValue] = useState("");
  const shared = {
    value,
    placeholder,
    spellcheck: false,
    onInput: (event: { currentTarget: HTMLInputElement }) => setValue(event.currentTarget.value),
  };
  const control = (
    <label>
      {label}
      <input type="text" inputMode={mode} {...shared} />
    </label>
  );
  return [value.trim(), control] as const;
}

/** A value, or the message that it was refused with. */
export function attempt<T>(work: () => T): { value?: T; error?: string } {
  try {
    return { value: work() };
  } catch (error) {
    return { error: asDefsealError(error).message };
  }
}

export function Table({ head, rows, label }: { head: string[]; rows: ComponentChildren[][]; label: string }) {
  return (
    <table aria-label={label}>
      <thead>
        <tr>
          {head.map((cell) => (
            <th key={cell} scope="col">
              {cell}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((cells, row) => (
          <tr key={row}>
            {cells.map((cell, column) => (
              <td key={column} data-label={head[column]}>
                {cell}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
