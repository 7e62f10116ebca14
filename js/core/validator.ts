import type { Script } from "node:vm";
import { type SchemaDraft, Validator } from "@cfworker/json-schema";

const MAX_CACHED = 1000;
/** Real arguments take a millisecond or two. A server can write a `pattern` or a web of references that takes years. */
const TIME_LIMIT_MS = 250;
const validators = new Map<string, Validator>();

function draftOf(uri: unknown): SchemaDraft {
  const drafts = { "draft-04": "4", "draft-06": "7", "draft-07": "7", "2019-09": "2019-09" } as const;
  return Object.entries(drafts).find(([name]) => String(uri).includes(name))?.[1] ?? "2020-12";
}

/** Without a prototype, a parameter called `constructor` is there only if it was sent. */
const bare = (_: string, value: unknown): unknown =>
  value?.constructor === Object ? Object.setPrototypeOf(value, null) : value;

/** Only Node can interrupt a running function. */
const vm = globalThis.process?.getBuiltinModule?.("node:vm");
let limited: { script: Script; context: { work?: () => boolean } } | undefined;

function withinTimeLimit(work: () => boolean): boolean {
  if (!vm) return work();
  limited ??= { script: new vm.Script("work()"), context: vm.createContext({}) };
  limited.context.work = work;
  return limited.script.runInContext(limited.context, { timeout: TIME_LIMIT_MS });
}

/** Whether arguments meet a schema; `undefined` if the schema cannot be used. */
export function validate(digest: string, schema: string, given: string): boolean | undefined {
  try {
    const validator = validators.get(digest) ?? compile(digest, schema);
    const value: unknown = JSON.parse(given, bare);
    const work = (): boolean => validator.validate(value).valid;
    // A time limit costs a thread, so it is kept for the keywords that can be costly.
    return /"(pattern|patternProperties|format|uniqueItems|\$ref|\$recursiveRef)"/.test(schema)
      ? withinTimeLimit(work)
      : work();
  } catch (error) {
    // The validator trips over some argument names, and a caller must not be able to switch it off with one.
    const isTooSlow = (error as { code?: unknown }).code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
    return isTooSlow || error instanceof URIError || error instanceof RangeError ? false : undefined;
  }
}

function compile(digest: string, schema: string): Validator {
  const parsed = JSON.parse(schema);
  const validator = new Validator(parsed, draftOf(parsed.$schema));
  if (validators.size >= MAX_CACHED) validators.clear();
  validators.set(digest, validator);
  return validator;
}
