// Turns whatever goes wrong in a command into a message and an exit status.
import { CommanderError } from "commander";
import { asDefsealError, DefsealError } from "../core/errors.js";
import { reveal } from "../core/instance.js";
import { redact } from "../core/secrets.js";
import { errnoOf } from "../store/read.js";
import { startsServer } from "./commands.js";
import { printError, printJson } from "./output.js";
import { runProgram } from "./program.js";
import { COULD_NOT_RUN, FINE } from "./status.js";

/** `serverCommand` is what followed `--`. Returns the exit status. */
export async function runReportingErrors(own: string[], serverCommand: string[] | undefined): Promise<number> {
  process.stdout.on("error", (error) => {
    // A reader such as `head` may leave early. Any other failure means that the output is not whole.
    if (errnoOf(error) !== "EPIPE") process.exit(COULD_NOT_RUN);
  });
  // Node would print a stack and exit with 1, which here means a finding.
  process.stderr.on("error", () => {});
  process.on("uncaughtException", (error) => {
    printError(asDefsealError(error));
    process.exit(COULD_NOT_RUN);
  });
  try {
    return await runProgram(own, serverCommand);
  } catch (thrown) {
    if (thrown instanceof CommanderError && thrown.exitCode === 0) return FINE;
    if (thrown instanceof CommanderError && thrown.code === "commander.help") return COULD_NOT_RUN;
    const error = thrown instanceof CommanderError ? usageError(thrown, own) : asDefsealError(thrown);
    if (own.includes("--json")) printJson({ error: { code: error.code, message: redact(error.message) } });
    else printError(error);
    return error.exitStatus;
  }
}

function usageError({ message, code }: CommanderError, [command = ""]: string[]): DefsealError {
  // The value of a mistyped `--flag=value` may be a secret.
  const problem = message
    .replace(/^error: /, "")
    .replace(/(unknown option '[^=']*)=.*'/s, "$1'")
    .replaceAll("\n", " ");
  const mayBeServers = startsServer(command) && /excessArguments|unknownOption/.test(code);
  const remedy = mayBeServers ? "Run with --help; a server's own command goes after --." : "Run with --help.";
  return new DefsealError("usage", `${reveal(problem.replace(/\.$/, ""))}. ${remedy}`);
}
