import { DefsealError } from "../../core/errors.js";
import type { ReviewItem, ReviewOptions } from "../../core/generated.js";
import { chooseLock, pinOf, withHome } from "../../core/home.js";
import { type CoreObject, Handle, reveal } from "../../core/instance.js";
import { labelOf } from "../../store/read.js";
import { count, mark, paint, print, printJson } from "../output.js";
import { similarPending } from "../pending.js";
import { canAsk, cannotAsk, isYes, withQuestions } from "../questions.js";
import { describeChanges, subjectOf } from "../report/changes.js";
import { warnOfSharedNames } from "../report/shared-names.js";
import { FINDING, FINE } from "../status.js";
import {
  configsFor,
  followUp,
  givenSource,
  type LockFlags,
  namedLock,
  namedSource,
  read,
  type SourceFlags,
} from "../targets.js";

interface Flags extends SourceFlags, LockFlags {
  tool?: string[];
  digest?: string[];
  also?: boolean;
  freeze?: boolean;
  yes?: boolean;
  json?: boolean;
}

type Review = Handle<CoreObject<"Review">>;

export async function run(given: string, file: string | undefined, flags: Flags): Promise<number> {
  const { name, review } = await openReview(given, file, flags);
  const [lock, items] = review.use((inner) => [inner.lock(), inner.items()]);
  const changes = items.map(({ change }) => change);

  if (flags.yes && !flags.json && items.length > 0) print(describeChanges(changes, { whole: true }).join("\n"));
  const chosen =
    flags.yes || items.length === 0
      ? [...items.keys()].filter((index) => items[index]?.digest)
      : await choose(items, flags, review);
  if (chosen.length > 0) review.use((inner) => inner.approve(Uint32Array.from(chosen)));

  const isChosen = new Set(chosen);
  const approved = changes.filter((_, index) => isChosen.has(index));
  const left = changes.filter((_, index) => !isChosen.has(index));
  if (flags.json) printJson({ approved, changes: left });
  else
    print(
      `${mark(left.length === 0)} ${paint("bold", reveal(name))}: ${summary(approved.length, left.length, lock, flags)}`,
    );
  if (approved.length > 0) warnOfSharedNames(lock, [name]);
  return left.length > 0 ? FINDING : FINE;
}

function optionsFor(
  server: string,
  lock: string,
  { tool = [], digest = [], also, freeze, yes = false }: Flags,
): ReviewOptions {
  const mode = also ? "also" : freeze ? "freeze" : "replace";
  return { server, lock, names: tool, digests: digest, mode, isUnattended: yes };
}

/** With no source, what a gateway has left is reviewed. If there is nothing, the configured server is asked. */
async function openReview(
  given: string,
  file: string | undefined,
  flags: Flags,
): Promise<{ name: string; review: Review }> {
  if ((await givenSource(file, flags)) === undefined) {
    const options = optionsFor(given, chooseLock(namedLock(flags, await configsFor(flags, false))), flags);
    const pending = withHome((home) => home.reviewPending(options));
    if (pending) return { name: given, review: new Handle(() => pending) };
  }
  const subject = await namedSource(given, file, flags).catch((error: unknown) => {
    if (!(error instanceof DefsealError && error.code === "source_missing")) throw error;
    throw new DefsealError(error.code, `Nothing is pending under this name. ${error.message}${similarPending(given)}`);
  });
  const { name, lock: named } = subject;
  const lock = chooseLock(named);
  const pinned = pinOf(lock, name);
  if (!pinned) {
    throw new DefsealError(
      "not_pinned",
      `"${reveal(name)}" has no pin in ${labelOf(lock)}. Make one with \`${followUp("pin", given, file, flags)}\`.${similarPending(given)}`,
    );
  }
  const { json, origin } = await read(subject, flags, pinned.era);
  const options = optionsFor(name, lock, flags);
  return { name, review: new Handle(() => withHome((home) => home.reviewServed(options, json, origin))) };
}

function summary(approved: number, left: number, lock: string, { also, freeze }: Flags): string {
  if (approved + left === 0) return "there is nothing to approve.";
  const done = `${freeze ? "froze the text that varies in" : also ? "also accepts" : "approved"} ${count(approved, "definition")} in ${labelOf(lock)}`;
  return left === 0 ? `${done}.` : `${done}, and left ${left} as before.`;
}

/** Shows each change and asks. Returns the indices of those that the person approved. */
async function choose(items: ReviewItem[], flags: Flags, review: Review): Promise<number[]> {
  const changes = items.map(({ change }) => change);
  if (!canAsk(flags)) {
    if (!flags.json) print(describeChanges(changes, { whole: true }).join("\n"));
    throw cannotAsk("nothing was approved. Use one, or pass --yes; a gateway's pending change also needs --digest.");
  }
  const question = `${flags.freeze ? "Let this text vary from now on" : "Approve this"}? [y]es, [N]o, [q]uit: `;
  return withQuestions(async (ask) => {
    const chosen: number[] = [];
    for (const [index, { change, digest }] of items.entries()) {
      print(
        "",
        `${index + 1} of ${changes.length}: ${change.change} ${paint("bold", subjectOf(change))}`,
        describeChanges([change], { whole: true }).join("\n"),
      );
      if (!digest) continue;
      // Not every change can be frozen. Say so before asking.
      if (flags.freeze) review.use((inner) => inner.tryOut(Uint32Array.of(index)));
      const answer = (await ask(question)) ?? "q";
      if (/^\s*q/i.test(answer)) break;
      if (isYes(answer)) chosen.push(index);
    }
    return chosen;
  });
}
