// Whoever runs a command that changes a lock or a host's file: their log, their SSH key, and the policy over them.
import { spawnSync } from "node:child_process";
import { readPolicies } from "../config/policy.js";
import { asTyped } from "../config/project.js";
import type { Settings } from "../config/settings.js";
import { asDefsealError, DefsealError } from "../core/errors.js";
import type { Actor, PolicySources, Setup } from "../core/generated.js";
import { type HomeOptions, pinOf, readingLock } from "../core/home.js";
import { reveal } from "../core/instance.js";
import { summaryOf } from "../core/policy.js";
import { openGatewayLog } from "../gateway/log.js";
import { errnoOf, labelOf } from "../store/read.js";
import { warn } from "./output.js";
import { loadConfig } from "./targets.js";

export const isUnattended = (): boolean => !process.stdin.isTTY;

function signWith(key: string, statement: Uint8Array): string {
  // It asks for a passphrase or a touch by itself, so its messages go straight to the person.
  const { status, stdout, error } = spawnSync("ssh-keygen", ["-q", "-Y", "sign", "-n", "defseal", "-f", key], {
    input: statement,
    stdio: ["pipe", "pipe", "inherit"],
    encoding: "utf8",
  });
  if (errnoOf(error) === "ENOENT")
    throw new DefsealError("command_not_found", "Signing needs ssh-keygen. Install OpenSSH 8.2 or later.");
  if (status === 0) return stdout;
  const remedy = "Give a private key, or the public half of one that ssh-agent holds.";
  throw new DefsealError(
    "signing_failed",
    `ssh-keygen did not sign with ${labelOf(key)}, so nothing was changed. ${remedy}`,
  );
}

/** Writes events to the log that gateways with these settings write to. Only a policy makes a failure stop the command. */
export function recordActs(events: string[], policies: PolicySources, settings: () => Settings, home?: string): void {
  const { requiresLog } = summaryOf(policies);
  try {
    const log = openGatewayLog(settings(), home, requiresLog);
    try {
      log?.recordAll(events);
    } finally {
      log?.release();
    }
  } catch (error) {
    const { code, message } = asDefsealError(error);
    if (requiresLog) throw new DefsealError(code, `A policy requires a log, so nothing was changed. ${message}`);
    warn(code, `This is not in the signed log. ${message}`);
  }
}

export interface Acting extends HomeOptions {
  policies: PolicySources;
  actor: Actor;
}

/** `key` is that of `--sign`. */
export async function actingUnder(
  { settings, home }: Pick<Setup, "settings" | "home">,
  key: string | undefined,
): Promise<Acting> {
  const policies = await readPolicies(home);
  const config = settings === null ? undefined : await loadConfig(asTyped(settings));
  const actor: Actor = {
    isUnattended: isUnattended(),
    signs: key !== undefined,
    sign: (statement) => signWith(key ?? "", statement),
    record: (events) => recordActs(events, policies, () => config?.settings() ?? {}, home),
  };
  return { policies, actor };
}

/** Why a gateway under these policies would withhold a pin, or a part of it. */
export function objectionTo(lock: string, server: string, policies: PolicySources): DefsealError | undefined {
  if (policies.sources.length === 0) return undefined;
  try {
    readingLock(lock, (opened) => opened.checkPolicy(policies, server, Date.now()));
    return undefined;
  } catch (error) {
    return asDefsealError(error);
  }
}

/** Runs a change to a pin, and then says what the person would otherwise learn only from a gateway that withholds it. */
export function changingPin<T>(lock: string, server: string, { policies, actor }: Acting, change: () => T): T {
  const [before, wasDoubted] = [pinOf(lock, server), objectionTo(lock, server, policies)?.code === "not_signed"];
  const outcome = change();
  const [after, objection] = [pinOf(lock, server), objectionTo(lock, server, policies)];
  if (objection) warn(objection.code, objection.message);
  else if (before?.signed && after && !after.signed)
    warn(
      "not_signed",
      `The pin of ${reveal(server)} has changed, so its signature was removed. Sign it again with defseal sign.`,
    );
  else if (wasDoubted && actor.signs)
    warn(
      "signed_whole",
      `The pin of ${reveal(server)} had no valid signature before. Yours covers all of it, whoever edited it.`,
    );
  return outcome;
}
