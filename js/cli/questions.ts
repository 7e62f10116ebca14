import { createInterface } from "node:readline";
import { DefsealError } from "../core/errors.js";

/** Resolves to the line that was typed, or to nothing once the input has ended. */
export type Ask = (question: string) => Promise<string | undefined>;

export const isYes = (answer = ""): boolean => /^y(es)?$/i.test(answer.trim());

export const canAsk = ({ json }: { json?: boolean }): boolean => process.stdin.isTTY && process.stdout.isTTY && !json;

export function cannotAsk(outcomeAndRemedy: string): DefsealError {
  return new DefsealError("needs_terminal", `There is no terminal to ask on, so ${outcomeAndRemedy}`);
}

export async function withQuestions<T>(work: (ask: Ask) => Promise<T>): Promise<T> {
  // The terminal edits the line itself, so an answer that was typed ahead is not lost and Ctrl-C ends the process.
  const input = createInterface({ input: process.stdin, terminal: false });
  const answers = input[Symbol.asyncIterator]();
  try {
    return await work(async (question) => {
      process.stdout.write(question);
      return (await answers.next()).value;
    });
  } finally {
    input.close();
  }
}
