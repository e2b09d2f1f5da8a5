// Finds a project's files of secrets, and reads each again when it changes.
import { readdirSync, readFileSync, type Stats } from "node:fs";
import { basename, join } from "node:path";
import { LIMITS } from "../policy/limits.ts";
import type { Place } from "../shell/analysis.ts";
import { hasProject, holdsSecrets } from "../shell/paths.ts";
import { type Seen, whileUnchanged } from "../workspace/tasks/files.ts";
import { secretsInFile } from "./secret-values.ts";

interface Folder {
  files: string[];
  folders: string[];
}

/** Files that hold secrets among other settings, which the gate has no cause to guard. */
const HOLDS_SOME =
  /[\\/](?:\.envs[\\/].+|\.?secrets[\\/][^\\/.]+(?:\.txt)?|\.(?:flaskenv|secrets|mcp\.json|vault[_-]pass\w*(?:\.txt)?)|env\.[a-z]{4,}|local\.settings\.json|application\.ya?ml|[^\\/]+\.tfvars\.json)$/;
/** No project keeps its own secrets in these. */
const PASSED_OVER = /^(node_modules|\.git|__pycache__|\.?venv|vendor|target|\.next|\.cache)$/;
const TEMPLATE = /\.(example|sample|template|dist)(\.|$)/i;

export class SecretFiles {
  readonly #place: Place;
  readonly #folders = new Map<string, Seen<Folder>>();
  readonly #files = new Map<string, Seen<string[]>>();

  constructor(place: Place) {
    this.#place = place;
  }

  /** Each file as it is now, with its secrets. */
  *read(): Generator<[file: string, values: string[]]> {
    const { root, cwd } = this.#place;
    const queue = new Set([root, cwd]);
    for (const folder of queue) {
      const { files = [], folders = [] } = whileUnchanged(this.#folders, folder, () => this.#list(folder)) ?? {};
      for (const file of files) yield [file, whileUnchanged(this.#files, file, (stats) => valuesOf(file, stats)) ?? []];
      // A home folder is not walked.
      for (const each of hasProject(this.#place) ? folders : []) if (queue.size < LIMITS.secretFolders) queue.add(each);
    }
  }

  #list(folder: string): Folder {
    const entries = readdirSync(folder, { withFileTypes: true });
    const files = entries.filter((entry) => !entry.isDirectory() && !TEMPLATE.test(entry.name));
    const folders = entries.filter((entry) => entry.isDirectory() && !PASSED_OVER.test(entry.name));
    return {
      files: files
        .map(({ name }) => join(folder, name))
        .filter((path) => holdsSecrets(path, this.#place) || HOLDS_SOME.test(path)),
      folders: folders.map(({ name }) => join(folder, name)),
    };
  }
}

/** Reading a pipe, which some secret managers put in the file's place, would wait or use up what it holds. */
function valuesOf(file: string, stats: Stats): string[] {
  if (!stats.isFile() || stats.size > LIMITS.secretFileBytes) return [];
  return secretsInFile(new TextDecoder().decode(readFileSync(file)), basename(file));
}
