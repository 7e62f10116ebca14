// A host starts all its servers at once, and may not wait for a slow one. So `run` starts its server before it loads
// anything else. The server is sent nothing until the gateway is ready, and is ended if the gateway cannot start.

/** The words of an entry that `hosts wrap` writes. With any others, the flags are checked before a server starts. */
const PLAIN_ENTRY = /^run\0\w[^\0]*(\0--(lock|home)\0[^\0]+|\0--action\0(record_and_block|keep_approved)|\0--ask)*$/;

/** Returns a function that ends the server, unless a gateway has taken it over. */
export async function giveHeadStart(
  own: string[],
  [command, ...args]: string[] = [],
): Promise<(() => Promise<void>) | undefined> {
  if (!command || !PLAIN_ENTRY.test(own.join("\0"))) return undefined;
  return (await import("../transport/child.js")).startEarly({ type: "stdio", command, args });
}
