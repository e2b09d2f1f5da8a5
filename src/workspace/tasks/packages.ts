// The scripts of `package.json`, in one package or across a workspace.
import { posix } from "node:path";
import { type ParseError, parse } from "jsonc-parser";
import picomatch from "picomatch";
import { UNSURE } from "../../shell/marks.ts";
import { ROOT_PACKAGE, type Task, type TaskQuery } from "../../shell/project.ts";
import { cached, type Files, type Found, findFile, globbed, upFrom } from "./files.ts";
import { listOf, parseYaml, quoted, tableOf } from "./values.ts";

/** A manager's own commands run the `pre` and `post` scripts of these, though there is no script between them. */
const LIFECYCLE = /^(?:install|pack|prepare|publish|version)$/;

/** Bun allows comments and trailing commas. */
const parseManifest = cached((text) => {
  const errors: ParseError[] = [];
  const manifest = tableOf(parse(text, errors, { allowTrailingComma: true }));
  const { name = "", scripts, workspaces } = manifest;
  return { name: String(name), scripts: tableOf(scripts), workspaces, isMalformed: errors.length > 0 };
});

/** The first of these folders that has one. */
function manifestIn(files: Files, ...folders: string[]): Found[] {
  const found = findFile(files, folders, ["package.json"]);
  return found ? [found] : [];
}

function workspaceGlobs(files: Files, folder: string): string[] {
  const found = findFile(files, [folder], ["pnpm-workspace.yaml", "package.json"]);
  if (!found) return [];
  const declared = found.file.endsWith(".yaml") ? parseYaml(found.text) : parseManifest(found.text).workspaces;
  return listOf(tableOf(declared, "packages").packages).map(String);
}

function isSelected({ folder, text }: Found, selector: string, from: string): boolean {
  // A selector by dependency, by change or by exclusion could mean any package.
  if (selector === "*" || /\.\.\.|^!|[[{]/.test(selector)) return true;
  const { name } = parseManifest(text);
  const names = [name, name.replace(/^@[^/]+\//, "")];
  if (names.some((each) => picomatch.isMatch(each, selector))) return true;
  const path = posix.resolve(from, selector);
  return folder.startsWith(`${path}/`) || picomatch.isMatch(folder, path, { dot: true });
}

function selectedPackages(files: Files, from: string, selectors?: readonly string[]): Found[] {
  const root = selectors && upFrom(from).find((folder) => workspaceGlobs(files, folder).length > 0);
  if (!selectors || root === undefined) return manifestIn(files, ...upFrom(from));
  const globs = workspaceGlobs(files, root).filter((glob) => !glob.startsWith("!"));
  const mayBePackage = (name: string): boolean => name.endsWith("/") && name !== "node_modules/";
  const foldersIn = (folder: string): string[] => files.list(folder).filter(mayBePackage);
  const matches = globs.flatMap((glob) => globbed(foldersIn, root, glob));
  const folders = new Set(matches.map((path) => posix.resolve(path))).add(root);
  const picks = (each: Found, selector: string): boolean => {
    if (selector === ROOT_PACKAGE) return each.folder === root;
    // pnpm counts the root among the packages that a name or a path can pick.
    return isSelected(each, selector, from) && (each.folder !== root || selector !== "*");
  };
  return [...folders]
    .flatMap((folder) => manifestIn(files, folder))
    .filter((each) => selectors.some((selector) => picks(each, selector)));
}

function scriptsOf({ file, folder, text }: Found, wanted: string, args: readonly string[]): Task[] {
  const { scripts, isMalformed } = parseManifest(text);
  const script = (name: string, given: readonly string[] = []): Task[] => {
    if (typeof scripts[name] !== "string") return [];
    const command = `${scripts[name]} ${quoted(given)}`.trim();
    return [{ file, name, folder, commands: isMalformed ? [command, UNSURE] : [command] }];
  };
  const fits = (name: string): boolean => (wanted.includes("*") ? picomatch.isMatch(name, wanted) : name === wanted);
  const names = LIFECYCLE.test(wanted) ? [wanted] : Object.keys(scripts).filter(fits);
  const withHooks = (name: string) => [script(`pre${name}`), script(name, args), script(`post${name}`)];
  return names.flatMap(withHooks).flat();
}

export function packageTasks({ folder, name = "", args, workspaces }: TaskQuery, files: Files): Task[] {
  return selectedPackages(files, folder, workspaces).flatMap((each) => scriptsOf(each, name, args));
}
