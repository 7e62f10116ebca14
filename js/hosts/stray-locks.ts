// Finds locks in the subfolders of a project.
import { type Dirent, readdirSync } from "node:fs";
import { join } from "node:path";
import { SETTINGS_NAME } from "../config/situation.js";
import { LOCK_NAME } from "../core/home.js";
import { projectFiles } from "./locate.js";

/** A second or so of searching. Folders nearest the project's own come first. */
const MAX_FOLDERS = 20_000;
const NOT_THE_PROJECTS = /^(\.git|node_modules|\.venv|venv|target)$/;

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** A lock beside a host's file or a settings file belongs to a project of its own, and is not stray. */
export function strayLocks(project: string): string[] {
  const [folders, found]: [string[], string[]] = [[project], []];
  for (const folder of folders) {
    const entries = entriesOf(folder);
    const has = (wanted: string): boolean => entries.some(({ name }) => name === wanted);
    if (folder !== project && has(LOCK_NAME) && !has(SETTINGS_NAME) && projectFiles(folder).length === 0)
      found.push(join(folder, LOCK_NAME));
    const below = entries.filter((entry) => entry.isDirectory() && !NOT_THE_PROJECTS.test(entry.name));
    folders.push(...below.slice(0, MAX_FOLDERS - folders.length).map(({ name }) => join(folder, name)));
  }
  return found;
}
