// SSH keys and signatures for tests: from the real ssh-keygen, and a hardware key that is played in software.
import { execFileSync, spawnSync } from "node:child_process";
import { hash, sign } from "node:crypto";
import canonicalize from "canonicalize";
import { keyPair } from "./logs.mjs";

export const needsSsh = { skip: spawnSync("ssh-keygen", ["-?"]).error !== undefined && "OpenSSH is not installed" };

/** Makes a key in the workspace, and returns its type and base64 as `allowed_signers` has them. */
export function sshKey(space, name, type = "ed25519") {
  execFileSync("ssh-keygen", ["-q", "-t", type, "-N", "", "-C", "", "-f", space.path(name)]);
  return space.read(`${name}.pub`).trim();
}

/** The signed bytes, worked out from the manual and not by defseal. */
export function statementOf(lock, server) {
  const { signature: _, ...pin } = lock.servers[server];
  return canonicalize({ type: "defseal.pin.v1", server, pin });
}

export const sshSign = (space, key, message, namespace = "defseal", ...options) =>
  execFileSync("ssh-keygen", ["-q", "-Y", "sign", "-n", namespace, "-f", space.path(key), ...options], {
    input: message,
  })
    .toString()
    .trim();

export function sshAccepts(space, signers, signature, message, ...options) {
  const [allowed, file] = [space.write("ssh/allowed", signers), space.write("ssh/signature", signature)].map(
    space.path,
  );
  const args = ["-Y", "verify", "-n", "defseal", "-I", "signer@example.com", "-f", allowed, "-s", file, ...options];
  return spawnSync("ssh-keygen", args, { input: message, env: { ...process.env, TZ: "UTC" } }).status === 0;
}

function wire(...parts) {
  const withLength = (bytes) => [Buffer.from(Uint32Array.of(bytes.length).buffer).reverse(), bytes];
  return Buffer.concat(parts.flatMap((part) => withLength(Buffer.from(part))));
}

export const armoured = (blob) =>
  ["-----BEGIN SSH SIGNATURE-----", ...blob.toString("base64").match(/.{1,70}/g), "-----END SSH SIGNATURE-----"].join(
    "\n",
  );
export const unarmoured = (text) => Buffer.from(text.replace(/-----.*-----/g, ""), "base64");

const HARDWARE = "sk-ssh-ed25519@openssh.com";
const { secret, publicKey } = keyPair(9);
const hardwareBlob = wire(HARDWARE, publicKey.export({ type: "spki", format: "der" }).subarray(-32), "ssh:");
export const hardwareKey = `${HARDWARE} ${hardwareBlob.toString("base64")}`;

/** Bit 0 of `flags` says that the key was touched. */
export function hardwareSignature(message, flags) {
  const signed = Buffer.concat([
    Buffer.from("SSHSIG"),
    wire("defseal", "", "sha512", hash("sha512", message, "buffer")),
  ]);
  const trailer = Buffer.of(flags, 0, 0, 0, 7);
  const inner = Buffer.concat([hash("sha256", "ssh:", "buffer"), trailer, hash("sha256", signed, "buffer")]);
  const signature = Buffer.concat([wire(HARDWARE, sign(null, inner, secret)), trailer]);
  return armoured(
    Buffer.concat([Buffer.from("SSHSIG\0\0\0\x01"), wire(hardwareBlob, "defseal", "", "sha512", signature)]),
  );
}
