// Labelled inputs whose values are kept in the page's state.
import { useEffect, useState } from "preact/hooks";
import { reveal } from "../core/instance.js";
import { usePage } from "./state.js";

export interface Option {
  id: string | number;
  label: string;
}

const NONE = "none";

export function useKept(key: string): [string | undefined, (value: string) => void] {
  const { choices, update } = usePage();
  return [choices[key], (value) => update((state) => ({ ...state, choices: { ...state.choices, [key]: value } }))];
}

interface ChoiceOptions<Chosen> {
  /** What holds until a person chooses. */
  guess?: Chosen | undefined;
  mayBeNone?: boolean;
  /** Tells apart controls with one label. */
  scope?: string | number | undefined;
}

/** `isOpen` is true while there are options, and neither a guess nor a person has settled on one, or on none. */
export function useChoice<Chosen extends Option>(
  label: string,
  options: Chosen[],
  { guess, mayBeNone, scope = "" }: ChoiceOptions<Chosen> = {},
) {
  const [id, setId] = useKept(`${label} ${scope}`);
  const picked = options.find((option) => String(option.id) === id);
  const chosen = id === NONE ? undefined : (picked ?? guess);
  const isOpen = !chosen && id !== NONE && options.length > 0;
  const control = (
    <label>
      {label}
      <select
        value={chosen ? String(chosen.id) : isOpen ? "" : NONE}
        onChange={(event) => setId(event.currentTarget.value)}
      >
        {isOpen && <option value="">Choose…</option>}
        {(mayBeNone || options.length === 0) && <option value={NONE}>None</option>}
        {options.map((option) => (
          <option key={option.id} value={String(option.id)}>
            {reveal(option.label)}
          </option>
        ))}
      </select>
    </label>
  );
  return { chosen, control, isOpen, isPicked: picked !== undefined };
}

export function useField(label: string, placeholder: string, scope: string | number = "") {
  const [value = "", setValue] = useKept(`${label} ${scope}`);
  const control = (
    <label>
      {label}
      <input
        type="text"
        value={value}
        placeholder={placeholder}
        spellcheck={false}
        onInput={(event) => setValue(event.currentTarget.value)}
      />
    </label>
  );
  return [value.trim(), control] as const;
}

/** The time in Unix seconds. Whatever uses it is drawn again every second. */
export function useNow(): number {
  const [, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), 1000);
    return () => clearInterval(timer);
  }, []);
  return Date.now() / 1000;
}
