// A mistyped option would otherwise be ignored without a word, and its default may be the less safe choice.
import { core, reveal } from "../core/instance.js";

/** Every option of a function. The compiler refuses a list that lacks one, or has one too many. */
export type OptionNames<Options> = Record<keyof Options, true>;

const warned = new Set<string>();

/** The known option that is spelled most like `name`. */
export const nearestOption = (name: string, known: object): string =>
  core((wasm) => wasm.nearestName(name, Object.keys(known)));

/** Warns once for each unknown option, and returns the others. Anything but an object is returned as it is. */
export function knownOptions<Options>(
  caller: string,
  options: Options,
  known: OptionNames<NonNullable<Options>>,
): Options {
  if (typeof options !== "object" || options === null || Array.isArray(options)) return options;
  const unknown = Object.keys(options).filter((name) => !Object.hasOwn(known, name));
  for (const name of unknown) {
    const message = `${caller}: The option "${reveal(name)}" is unknown; the nearest known one is "${nearestOption(name, known)}".`;
    if (warned.has(message)) continue;
    warned.add(message);
    if (typeof globalThis.process?.emitWarning === "function")
      process.emitWarning(message, "DefsealWarning", "unknown_option");
    else console.warn(message);
  }
  return unknown.length === 0
    ? options
    : (Object.fromEntries(Object.entries(options).filter(([name]) => !unknown.includes(name))) as Options);
}
