import type { IncomingMessage } from "node:http";
import { MAX_BYTES } from "../core/input.js";
import { contentOf, refuseOverflow } from "./body.js";
import type { Inflow } from "./inflow.js";
import { LineSplitter, whenFree } from "./lines.js";
import { Parts } from "./parts.js";

const BYTE_ORDER_MARK = Buffer.from("\ufeff");
const WHITE_SPACE = Buffer.from(" \t\r\n");
/** A longer first line is not parsed to see whether it is a whole message. What comes before an answer is short. */
const LONGEST_FIRST_LINE = 65_536;

/**
 * Reads a response of the type `application/json`. That is usually one message, which may span lines. But if its first
 * line is a whole message, each line is passed on as it arrives: some servers stream a subscription that way.
 */
export function readJsonMessages(
  response: IncomingMessage,
  onMessage: (bytes: Buffer) => void,
  inflow: Inflow,
): Promise<void> {
  const deliver = (bytes: Buffer): void => onMessage(withoutMark(bytes));
  const pushAll = async (splitter: LineSplitter, chunk: Buffer): Promise<void> => {
    let waiting: Promise<unknown> | undefined;
    for (let rest: Buffer | undefined = chunk; rest; await waiting)
      rest = splitter.push(rest, () => (waiting = inflow.backlog()));
  };
  let body = new Parts();
  let lines: LineSplitter | undefined;
  let hasFirstLine = false;
  const addToBody = (chunk: Buffer): void => {
    // A server may send blank lines first, to keep the connection open.
    const part = body.length === 0 ? withoutLeadingSpace(chunk) : chunk;
    if (part.length > 0) body.add(part);
    if (body.length > MAX_BYTES) refuseOverflow();
    if (hasFirstLine || !part.includes("\n")) return;
    hasFirstLine = true;
    if (startsWithWholeLine(body.start(LONGEST_FIRST_LINE)))
      lines = new LineSplitter({ line: deliver, overflow: refuseOverflow });
  };

  const content = contentOf(response);
  return inflow.holding(content, async (hold) => {
    for await (const chunk of content as AsyncIterable<Buffer>) {
      if (lines) await pushAll(lines, chunk);
      else await inflow.inTurn(() => addToBody(chunk));
      if (lines && body.length > 0) {
        await pushAll(lines, body.whole());
        body = new Parts();
      }
      hold(lines?.unfinished ?? body.length);
    }
    if (lines) lines.end();
    else if (body.length > 0) await whenFree(inflow.backlog, () => deliver(body.whole()));
  });
}

function withoutLeadingSpace(bytes: Buffer): Buffer {
  const start = bytes.findIndex((byte) => !WHITE_SPACE.includes(byte));
  return bytes.subarray(start < 0 ? bytes.length : start);
}

function withoutMark(bytes: Buffer): Buffer {
  return bytes.subarray(0, BYTE_ORDER_MARK.length).equals(BYTE_ORDER_MARK)
    ? bytes.subarray(BYTE_ORDER_MARK.length)
    : bytes;
}

function startsWithWholeLine(start: Buffer): boolean {
  try {
    JSON.parse(withoutMark(start.subarray(0, Math.max(start.indexOf("\n"), 0))).toString());
    return true;
  } catch {
    return false;
  }
}
