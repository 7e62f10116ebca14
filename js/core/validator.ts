import { type SchemaDraft, Validator } from "@cfworker/json-schema";

const MAX_CACHED = 1000;
const validators = new Map<string, Validator>();

function draftOf(uri: unknown): SchemaDraft {
  const drafts = { "draft-04": "4", "draft-06": "7", "draft-07": "7", "2019-09": "2019-09" } as const;
  return Object.entries(drafts).find(([name]) => String(uri).includes(name))?.[1] ?? "2020-12";
}

/** Without a prototype, a parameter called `constructor` is there only if it was sent. */
const bare = (_: string, value: unknown): unknown =>
  value?.constructor === Object ? Object.setPrototypeOf(value, null) : value;

/** Whether arguments meet a schema; `undefined` if the schema cannot be used. */
export function validate(digest: string, schema: string, given: string): boolean | undefined {
  try {
    let validator = validators.get(digest);
    if (!validator) {
      const parsed = JSON.parse(schema);
      validator = new Validator(parsed, draftOf(parsed.$schema));
      if (validators.size >= MAX_CACHED) validators.clear();
      validators.set(digest, validator);
    }
    return validator.validate(JSON.parse(given, bare)).valid;
  } catch (error) {
    // The validator trips over some argument names, and a caller must not be able to switch it off with one.
    return error instanceof URIError || error instanceof RangeError ? false : undefined;
  }
}
