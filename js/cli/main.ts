import { giveHeadStart } from "./head-start.js";

/** Runs the command line and returns its exit status. */
export async function main(argv: string[], compiling: Promise<WebAssembly.Module | undefined>): Promise<number> {
  const separator = argv.indexOf("--");
  const [own, serverCommand] = separator < 0 ? [argv] : [argv.slice(0, separator), argv.slice(separator + 1)];
  const endIfUnused = await giveHeadStart(own, serverCommand);
  const { runReportingErrors } = await import("./failures.js");
  (await import("../core/instance.js")).useCompiledCore(await compiling);
  return runReportingErrors(own, serverCommand).finally(endIfUnused);
}
