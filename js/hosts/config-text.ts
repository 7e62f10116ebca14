// The text of a host's file, with what it means and where its members stand.
import { isTable } from "../config/host-entries.js";
import { parseConfigText } from "../config/parse.js";
import { DefsealError } from "../core/errors.js";
import { jsonMember, type Member, type Span, tomlMember } from "./spans.js";

export type Edit = Span & { text: string };

/** Leaves one entry as it is. The reason must not quote the entry, which may hold secrets. */
export function leaveAlone(reason: string): never {
  throw new DefsealError("invalid_config", reason);
}

export class ConfigText {
  readonly text: string;
  readonly isToml: boolean;
  /** The parsers refuse a byte order mark. A space keeps every offset. */
  private readonly plain: string;
  readonly data: unknown;

  constructor(text: string, isToml: boolean) {
    this.text = text;
    this.isToml = isToml;
    this.plain = text.replace(/^\uFEFF/, " ");
    this.data = this.plain.trim() === "" ? {} : parseConfigText(isToml ? ".toml" : ".json", this.plain);
  }

  at(path: string[]): unknown {
    return path.reduce((value, key) => (isTable(value) ? value[key] : undefined), this.data);
  }

  /** The paths of the entries in the maps that `pattern` leads to. */
  entries(pattern: string[]): string[][] {
    const keys = (path: string[]): string[] => {
      const value = this.at(path);
      return isTable(value) ? Object.keys(value) : [];
    };
    return [...pattern, "*"].reduce<string[][]>(
      (paths, step) => paths.flatMap((path) => (step === "*" ? keys(path) : [step]).map((key) => [...path, key])),
      [[]],
    );
  }

  member(path: string[]): Member {
    const member = (this.isToml ? tomlMember : jsonMember)(this.plain, path);
    return member ?? leaveAlone("It is written in a form that defseal cannot edit. Edit it by hand.");
  }

  slice({ start, end }: Span): string {
    return this.text.slice(start, end);
  }

  edited(edits: Edit[]): ConfigText {
    const lastFirst = [...edits].sort((left, right) => right.start - left.start);
    const text = lastFirst.reduce(
      (rest, edit) => rest.slice(0, edit.start) + edit.text + rest.slice(edit.end),
      this.text,
    );
    return new ConfigText(text, this.isToml);
  }
}
