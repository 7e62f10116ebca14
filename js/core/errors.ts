import { ERRORS, type ErrorCode } from "./generated.js";

export type { AttestationCode, ErrorCode } from "./generated.js";

/** Where a fault lies, as far as it is known. */
export interface Place {
  /** The name of the tool at fault. */
  tool?: string;
  /** A JSON Pointer: into the tool if `tool` is set, else into the document. */
  pointer?: string;
  line?: number;
  column?: number;
}

/** Thrown for input that defseal refuses. Switch on `code`; `message` is for people. */
export class DefsealError extends Error implements Place {
  override readonly name = "DefsealError";
  readonly code: ErrorCode;
  declare readonly tool?: string;
  declare readonly pointer?: string;
  declare readonly line?: number;
  declare readonly column?: number;
  readonly #summary: string | undefined;

  constructor(code: ErrorCode, message: string, details: Place & { summary?: string } = {}) {
    super(message);
    this.code = code;
    this.#summary = details.summary;
    for (const key of ["tool", "pointer", "line", "column"] as const) {
      if (details[key] !== undefined) Object.assign(this, { [key]: details[key] });
    }
  }

  /** What a model may be told. Unlike the message, it holds nothing that came from a server or a file. */
  get summary(): string {
    return this.#summary ?? ERRORS[this.code].remedy;
  }

  /** The command line's exit status: 1 for a finding about a server, 2 if the job could not be done. */
  get exitStatus(): 1 | 2 {
    return ERRORS[this.code].exitStatus;
  }
}

/** An error whose message starts with its summary. Text from a server may go into `rest` only. @internal */
export function summarised(code: ErrorCode, summary: string, rest: string): DefsealError {
  return new DefsealError(code, summary + rest, { summary });
}

/** Runs `work`, and puts `context` in front of the message of a refusal. @internal */
export function within<T>(context: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw inContext(context, error);
  }
}

/** @internal */
export function inContext(context: string, error: unknown): unknown {
  return error instanceof DefsealError ? new DefsealError(error.code, `${context}: ${error.message}`, error) : error;
}

/** Anything thrown, as an error with a code. @internal */
export function asDefsealError(error: unknown): DefsealError {
  if (error instanceof DefsealError) return error;
  const cause = error instanceof Error ? error.message : String(error);
  return new DefsealError("internal_error", `defseal failed unexpectedly: ${cause}. Please report this.`);
}
