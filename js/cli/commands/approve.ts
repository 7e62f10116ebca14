import { DefsealError } from "../../core/errors.js";
import type { ReviewItem, ReviewOptions } from "../../core/generated.js";
import { pinOf, withHome } from "../../core/home.js";
import { type CoreObject, Handle, reveal } from "../../core/instance.js";
import { subjectOf } from "../../review/subjects.js";
import { labelOf } from "../../store/read.js";
import { realTarget } from "../../store/write.js";
import { type Acting, actingUnder, changingPin } from "../actor.js";
import { count, mark, paint, print, printJson } from "../output.js";
import { type Awaiting, awaitingReview, commandsFor, similarPending } from "../pending.js";
import { type Ask, canAsk, cannotAsk, isYes, withQuestions } from "../questions.js";
import { describeChanges } from "../report/changes.js";
import { warnOfSharedNames } from "../report/shared-names.js";
import { describeSummary } from "../report/summary.js";
import { FINDING, FINE } from "../status.js";
import {
  followUp,
  givenSource,
  type LockFlags,
  type NamedSource,
  namedSource,
  read,
  rememberChoice,
  type SourceFlags,
  setUp,
} from "../targets.js";

interface Flags extends SourceFlags, LockFlags {
  tool?: string[];
  digest?: string[];
  also?: boolean;
  freeze?: boolean;
  yes?: boolean;
  sign?: string;
  json?: boolean;
}

type Review = Handle<CoreObject<"Review">>;

export async function run(given: string, file: string | undefined, flags: Flags): Promise<number> {
  const { name, review, subject, exactCommand, acting } = await openReview(given, file, flags);
  const [lock, items] = review.use((inner) => [inner.lock(), inner.items()]);
  const changes = items.map(({ change }) => change);
  if (exactCommand && !flags.json) print(`${paint("bold", reveal(name))} has this to review in ${labelOf(lock)}:`);

  if (!flags.json && items.length > 0) print(describeSummary(changes).join("\n"));
  const approvable = [...items.keys()].filter((index) => items[index]?.digest);
  const chosen =
    flags.yes || items.length === 0 ? approvable : await choose(items, approvable, flags, review, exactCommand);
  if (chosen.length > 0)
    changingPin(lock, name, acting, () => review.use((inner) => inner.approve(Uint32Array.from(chosen))));
  else if (items.length === 0 && acting.actor.signs)
    changingPin(lock, name, acting, () => withHome((home) => home.sign(lock, name), acting));

  const isChosen = new Set(chosen);
  const approved = changes.filter((_, index) => isChosen.has(index));
  const left = changes.filter((_, index) => !isChosen.has(index));
  if (subject && left.length === 0) rememberChoice(subject);
  if (flags.json) printJson({ approved, changes: left, approval: acting.actor.isUnattended ? "unattended" : "person" });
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

interface Opened {
  name: string;
  review: Review;
  acting: Acting;
  /** Set if the server itself was read. */
  subject?: NamedSource;
  /** Set if the lock is not the one of this folder: the command that names it. */
  exactCommand?: string;
}

/** Of the locks in which a gateway has left something under this name, the one that the person most likely means. */
async function awaitedLock(name: string, flags: Flags): Promise<(Awaiting & { isHere: boolean }) | undefined> {
  const here = realTarget((await setUp({ name }, flags, "person")).lock);
  const isNamed = flags.lock !== undefined || flags.config !== undefined;
  const all = (await awaitingReview((server) => server === name)).filter(({ lock }) => lock === here || !isNamed);
  const withheld = all.filter(({ digests }) => digests.length > 0);
  const byDigest = withheld.filter(({ digests }) => flags.digest?.some((typed) => digests.includes(typed)));
  // A first use elsewhere must not stand in for this project's server, which can be asked directly.
  const unreviewed = all.filter(({ lock }) => lock === here || !pinOf(here, name));
  const likeliest = [byDigest, withheld, unreviewed].find((found) => found.length > 0) ?? [];
  const chosen = likeliest.find(({ lock }) => lock === here) ?? likeliest[0];
  if (chosen?.lock !== here && likeliest.some(({ lock }) => lock !== chosen?.lock)) {
    const problem = `"${reveal(name)}" has something to review in more than one lock.`;
    throw new DefsealError("usage", `${problem} Choose one:${commandsFor(likeliest)}`);
  }
  return chosen && { ...chosen, isHere: chosen.lock === here };
}

/** With no source, what a gateway has left is reviewed. If there is nothing, the configured server is asked. */
async function openReview(given: string, file: string | undefined, flags: Flags): Promise<Opened> {
  const awaited = (await givenSource(file, flags)) === undefined ? await awaitedLock(given, flags) : undefined;
  if (awaited) {
    const options = optionsFor(given, awaited.lock, flags);
    const acting = { ...(await actingUnder(awaited, flags.sign)), at: awaited.home };
    const pending = withHome((home) => home.reviewPending(options), acting);
    const exactCommand = awaited.isHere ? undefined : commandsFor([awaited]);
    if (pending) return { name: given, review: new Handle(() => pending), exactCommand, acting };
  }
  const subject = await namedSource(given, file, flags, "person").catch(async (error: unknown) => {
    if (!(error instanceof DefsealError && error.code === "source_missing")) throw error;
    throw new DefsealError(
      error.code,
      `Nothing is pending under this name. ${error.message}${await similarPending(given)}`,
    );
  });
  const { name, lock } = subject;
  const pinned = pinOf(lock, name);
  if (!pinned) {
    throw new DefsealError(
      "not_pinned",
      `"${reveal(name)}" has no pin in ${labelOf(lock)}. Make one with \`${followUp("pin", given, file, flags)}\`.${await similarPending(given)}`,
    );
  }
  const { json, origin } = await read(subject, flags, pinned.era);
  const options = optionsFor(name, lock, flags);
  const acting = await actingUnder(subject.setup, flags.sign);
  const review = new Handle(() => withHome((home) => home.reviewServed(options, json, origin), acting));
  return { name, subject, review, acting };
}

function summary(approved: number, left: number, lock: string, { also, freeze }: Flags): string {
  if (approved + left === 0) return "there is nothing to approve.";
  const done = `${freeze ? "froze the text that varies in" : also ? "also accepts" : "approved"} ${count(approved, "definition")} in ${labelOf(lock)}`;
  return left === 0 ? `${done}.` : `${done}, and left ${left} as before.`;
}

/** Asks once, after the summary. Returns the indices of the changes that the person approved. */
async function choose(
  items: ReviewItem[],
  approvable: number[],
  flags: Flags,
  review: Review,
  exactCommand = "",
): Promise<number[]> {
  if (!canAsk(flags)) {
    throw cannotAsk(
      `nothing was approved. Use one, or pass --yes; a gateway's pending change also needs --digest.${exactCommand}`,
    );
  }
  if (approvable.length === 0) return [];
  // Not every change can be frozen. Say so before asking.
  if (flags.freeze) review.use((inner) => inner.tryOut(Uint32Array.from(approvable)));
  const verb = flags.freeze ? "Let the text vary in" : "Approve";
  const choices = approvable.length === 1 ? "this? [y]es, [N]o" : "these? [a]ll, [N]one, [o]ne by one";
  return withQuestions(async (ask) => {
    const answer = (await ask(`${verb} ${choices}: `))?.trim() ?? "";
    if (isYes(answer) || /^a(ll)?$/i.test(answer)) return approvable;
    return /^o(ne( by one)?)?$/i.test(answer) ? chooseEach(items, `${verb} this? [y]es, [N]o, [q]uit: `, ask) : [];
  });
}

async function chooseEach(items: ReviewItem[], question: string, ask: Ask): Promise<number[]> {
  const chosen: number[] = [];
  for (const [index, { change, digest }] of items.entries()) {
    print(
      "",
      `${index + 1} of ${items.length}: ${change.change} ${paint("bold", subjectOf(change))}`,
      describeChanges([change], { whole: true }).join("\n"),
    );
    if (!digest) continue;
    const answer = (await ask(question)) ?? "q";
    if (/^\s*q/i.test(answer)) break;
    if (isYes(answer)) chosen.push(index);
  }
  return chosen;
}
