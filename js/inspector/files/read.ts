// Reads what a person picks or drops. One that cannot be read is refused by itself, and the others are kept.
import type { Given } from "./slots.js";

const MAX_FILES = 1000;

type Found = { file: File | undefined; path: string };

async function read({ file, path }: Found, folder: string | undefined): Promise<Given> {
  try {
    if (file) return { name: path, path, folder, bytes: new Uint8Array(await file.arrayBuffer()) };
  } catch {
    // Refused below.
  }
  return {
    name: path,
    bytes: new Uint8Array(),
    refusal: "It cannot be read: it is a folder, is gone, or is too large.",
  };
}

/** As on the command line, a folder with `.jsonl` files is one log, and a key that lies beside them is not trusted. */
function readAll(found: Found[]): Promise<Given[]> {
  const folderOf = ({ path }: Found): string => path.slice(0, Math.max(path.lastIndexOf("/"), 0));
  const isLog = ({ path }: Found): boolean => path.endsWith(".jsonl");
  const logFolders = new Set(found.filter(isLog).map(folderOf).filter(Boolean));
  const wanted = found.filter((one) => isLog(one) || !logFolders.has(folderOf(one)));
  const tooMany = {
    name: `${wanted.length} files`,
    bytes: new Uint8Array(),
    refusal: `Open at most ${MAX_FILES} at a time.`,
  };
  if (wanted.length > MAX_FILES) return Promise.resolve([tooMany]);
  return Promise.all(wanted.map((one) => read(one, logFolders.has(folderOf(one)) ? folderOf(one) : undefined)));
}

export const readPicked = (list: Iterable<File> | null | undefined): Promise<Given[]> =>
  readAll([...(list ?? [])].map((file) => ({ file, path: file.webkitRelativePath || file.name })));

async function below(entry: FileSystemEntry): Promise<Found[]> {
  const path = entry.fullPath.replace(/^\//, "");
  try {
    if (entry.isFile)
      return [{ path, file: await new Promise((...ends) => (entry as FileSystemFileEntry).file(...ends)) }];
    const [reader, found] = [(entry as FileSystemDirectoryEntry).createReader(), [] as Found[]];
    for (;;) {
      const entries = await new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
      if (entries.length === 0 || found.length > MAX_FILES) return found;
      for (const inner of entries) found.push(...(await below(inner)));
    }
  } catch {
    return [{ path, file: undefined }];
  }
}

export async function readDropped({ items }: DataTransfer): Promise<Given[]> {
  // The items are gone once the event has been handled, so all are taken before anything is awaited.
  const taken = [...items]
    .filter(({ kind }) => kind === "file")
    .map((item) => [item.webkitGetAsEntry(), item.getAsFile()] as const);
  const found = taken.map(([entry, file]) =>
    entry?.isDirectory ? below(entry) : [{ file: file ?? undefined, path: file?.name ?? "" }],
  );
  return readAll((await Promise.all(found)).flat());
}
