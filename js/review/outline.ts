// A definition or a schema as an indented list that a person can read. Every name and string in it is shown, but what
// has been shown once is not repeated.
import { reveal } from "../core/instance.js";
import type { JsonValue } from "../core/types.js";

export interface Line {
  depth: number;
  text: string;
}

type Members = { [name: string]: JsonValue };

/** Anything shorter is quicker to read again than to look up. */
const WORTH_SKIPPING = 40;
const RECOGNISABLE = 20;
const MAPS = ["patternProperties", "$defs", "definitions"];
const LISTS: Record<string, string> = { anyOf: "or", oneOf: "or", allOf: "and", prefixItems: "then" };
const SINGLES = ["items", "additionalProperties", "propertyNames", "not", "if", "then", "else"];
const UNNAMED = [...SINGLES, ...Object.values(LISTS), "takes"];

const isMembers = (value: JsonValue | undefined): value is Members =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export class Outliner {
  readonly #strings = new Set<string>();
  /** The label under which each schema was first shown, by its text. */
  readonly #schemas = new Map<string, string>();

  /** Any value, on one line. */
  data(value: JsonValue): string {
    if (Array.isArray(value)) return `[${value.map((item) => this.data(item)).join(",")}]`;
    if (isMembers(value))
      return `{${Object.entries(value).map(([name, member]) => `${reveal(name)}:${this.data(member)}`)}}`;
    if (typeof value !== "string") return String(value);
    const isRepeat = value.length >= WORTH_SKIPPING && this.#strings.has(value);
    this.#strings.add(value);
    return isRepeat
      ? `"${reveal(value.slice(0, RECOGNISABLE).toWellFormed())}…" (as above)`
      : `"${reveal(value, true)}"`;
  }

  /** The label under which the same was shown before, if it was. */
  #shownAs(value: JsonValue, label: string): string | undefined {
    const text = JSON.stringify(value);
    const earlier = this.#schemas.get(text);
    if (earlier === undefined && text.length >= WORTH_SKIPPING) this.#schemas.set(text, label);
    return earlier;
  }

  /** `notes` are said of it first, such as that it is required. */
  schema(label: string, schema: JsonValue, depth = 0, notes: string[] = []): Line[] {
    if (!isMembers(schema)) return [{ depth, text: `${label}: ${this.data(schema)}` }];
    // Only a name tells one schema from another, so a branch or a list's items are not referred back to.
    const earlier = UNNAMED.includes(label) ? undefined : this.#shownAs(schema, label);
    if (earlier !== undefined)
      return [{ depth, text: `${label} (${[...notes, earlier === label ? "as above" : `as ${earlier}`].join(", ")})` }];
    const { description, properties } = schema;
    const prose = typeof description === "string" ? `: ${this.data(description)}` : "";
    const required = new Set(Array.isArray(schema.required) ? schema.required : []);
    const areParameters = [...required].every(
      (name) => typeof name === "string" && isMembers(properties) && Object.hasOwn(properties, name),
    );
    const isSaidElsewhere = (keyword: string, value: JsonValue): boolean =>
      (keyword === "description" && prose !== "") ||
      (keyword === "required" && Array.isArray(value) && areParameters) ||
      (keyword === "additionalProperties" && value === true) ||
      (keyword === "$schema" && typeof value === "string" && this.#strings.has(value));

    const [facts, below]: [string[], Line[]] = [[...notes], []];
    const add = (name: string, part: JsonValue, said: string[] = []): void => {
      for (const line of this.schema(name, part, depth + 1, said)) below.push(line);
    };
    const keywords = Object.entries(schema).sort(
      ([left], [right]) => Number(right === "properties") - Number(left === "properties"),
    );
    for (const [keyword, value] of keywords.filter((entry) => !isSaidElsewhere(...entry))) {
      if (keyword === "type") {
        facts.unshift(
          [value]
            .flat()
            .map((type) => (typeof type === "string" ? reveal(type) : this.data(type)))
            .join("|"),
        );
      } else if (keyword === "properties" && isMembers(value)) {
        for (const [name, part] of Object.entries(value))
          add(reveal(name), part, required.has(name) ? ["required"] : []);
      } else if (MAPS.includes(keyword) && isMembers(value)) {
        const fresh = this.#shownAs(value, keyword) === undefined ? Object.entries(value) : [];
        for (const [name, part] of fresh) add(`${keyword}/${reveal(name)}`, part);
      } else if (Object.hasOwn(LISTS, keyword) && Array.isArray(value)) {
        for (const part of value) add(LISTS[keyword] ?? keyword, part);
      } else if (SINGLES.includes(keyword) && isMembers(value)) {
        add(keyword, value);
      } else {
        facts.push(`${reveal(keyword)}=${this.data(value)}`);
      }
    }
    return [{ depth, text: `${label}${facts.length > 0 ? ` (${facts.join(", ")})` : ""}${prose}` }, ...below];
  }

  /** What a definition says, its parameters, its hints, and then whatever else it has. */
  card(definition: JsonValue, name: string): Line[] {
    if (!isMembers(definition)) return [{ depth: 0, text: this.data(definition) }];
    const { description, inputSchema, annotations, outputSchema, ...others } = definition;
    const member = (label: string, value: JsonValue | undefined): Line[] =>
      value === undefined ? [] : [{ depth: 0, text: `${label}: ${this.data(value)}` }];
    const schema = (label: string, value: JsonValue | undefined): Line[] =>
      value === undefined ? [] : this.schema(label, value);
    return [
      ...member("says", description),
      ...schema("takes", inputSchema),
      ...member("hints", annotations),
      ...schema("returns", outputSchema),
      ...Object.entries(others).flatMap(([label, value]) => (value === name ? [] : member(reveal(label), value))),
    ];
  }
}
