// The scripts of `package.json`, in one package or across a workspace.
import { posix } from "node:path";
import { type ParseError, parse } from "jsonc-parser";
import picomatch from "picomatch";
import { UNRESOLVED } from "../../shell/marks.ts";
import { ROOT_PACKAGE, type Task, type TaskQuery } from "../../shell/project.ts";
import { cached, type Files, findFile, upFrom } from "./files.ts";
import { listOf, parseYaml, quoted, type Table, tableOf, Visited } from "./values.ts";

interface Package {
  folder: string;
  manifest: Table;
  /** The manifest is only what could be made of it. */
  isMalformed: boolean;
}

const parseManifest = cached((text): Omit<Package, "folder"> => {
  const errors: ParseError[] = [];
  return { manifest: tableOf(parse(text, errors, { allowTrailingComma: true })), isMalformed: errors.length > 0 };
});

function packageIn(files: Files, folder: string): Package | undefined {
  const text = files.read(posix.join(folder, "package.json"));
  return text === undefined ? undefined : { folder, ...parseManifest(text) };
}

function nearestPackage(files: Files, folder: string): Package | undefined {
  const nearest = findFile(files, upFrom(folder), ["package.json"]);
  return nearest && { folder: posix.dirname(nearest.file), ...parseManifest(nearest.text) };
}

function workspaceGlobs(files: Files, folder: string): string[] {
  const pnpm = files.read(posix.join(folder, "pnpm-workspace.yaml"));
  const declared = pnpm === undefined ? packageIn(files, folder)?.manifest.workspaces : parseYaml(pnpm);
  return listOf(Array.isArray(declared) ? declared : tableOf(declared).packages).map(String);
}

function foldersMatching(files: Files, folder: string, parts: readonly string[], visited: Visited): string[] {
  const [part, ...rest] = parts;
  if (part === undefined) return [folder];
  if (!/[*?{[]/.test(part)) return foldersMatching(files, posix.join(folder, part), rest, visited);
  if (!visited.add(folder, parts)) return [];
  const children = files
    .list(folder)
    .filter((name) => name.endsWith("/") && !/^(\.|node_modules\/)/.test(name))
    .map((name) => name.slice(0, -1));
  const below = (name: string, left: readonly string[]): string[] =>
    foldersMatching(files, posix.join(folder, name), left, visited);
  if (part !== "**")
    return children.filter((name) => picomatch.isMatch(name, part)).flatMap((name) => below(name, rest));
  return [...foldersMatching(files, folder, rest, visited), ...children.flatMap((name) => below(name, parts))];
}

function isSelected({ folder, manifest }: Package, selector: string, from: string): boolean {
  // A selector by dependency, by change or by exclusion could mean any package.
  if (selector === "*" || /\.\.\.|^!|[[{]/.test(selector)) return true;
  const name = String(manifest.name ?? "");
  const path = posix.resolve(from, selector);
  const byName = [name, name.replace(/^@[^/]+\//, "")].some((each) => each && picomatch.isMatch(each, selector));
  return byName || folder.startsWith(`${path}/`) || picomatch.isMatch(folder, path, { dot: true });
}

function selectedPackages(files: Files, from: string, selectors: readonly string[]): Package[] {
  const root = upFrom(from).find((folder) => workspaceGlobs(files, folder).length > 0);
  if (root === undefined) return [nearestPackage(files, from) ?? []].flat();
  const visited = new Visited();
  const globs = workspaceGlobs(files, root).filter((glob) => !glob.startsWith("!"));
  const folders = new Set(
    globs.flatMap((glob) => foldersMatching(files, root, glob.split("/").filter(Boolean), visited)),
  );
  // pnpm counts the root among the packages that a name or a path can pick.
  const picks = (each: Package, selector: string): boolean =>
    selector === ROOT_PACKAGE
      ? each.folder === root
      : isSelected(each, selector, from) && (each.folder !== root || selector !== "*");
  return [...folders.add(root)]
    .flatMap((folder) => packageIn(files, folder) ?? [])
    .filter((each) => selectors.some((selector) => picks(each, selector)));
}

function scriptsOf({ folder, manifest, isMalformed }: Package, wanted: string, args: readonly string[]): Task[] {
  const scripts = tableOf(manifest.scripts);
  const file = posix.join(folder, "package.json");
  const script = (name: string, given: readonly string[] = []): Task[] => {
    const body = scripts[name];
    if (typeof body !== "string") return [];
    const lost = isMalformed ? [UNRESOLVED] : [];
    return [{ file, name, folder, commands: [`${body} ${quoted(given)}`.trim(), ...lost] }];
  };
  const fits = (name: string): boolean => (wanted.includes("*") ? picomatch.isMatch(name, wanted) : name === wanted);
  // A manager's own commands run these hooks though there is no script between them.
  const names = /^(?:install|pack|prepare|publish|version)$/.test(wanted)
    ? [wanted]
    : Object.keys(scripts).filter(fits);
  return names.flatMap((name) => [...script(`pre${name}`), ...script(name, args), ...script(`post${name}`)]);
}

export function packageTasks({ folder, name = "", args, workspaces }: TaskQuery, files: Files): Task[] {
  if (workspaces) return selectedPackages(files, folder, workspaces).flatMap((each) => scriptsOf(each, name, args));
  const nearest = nearestPackage(files, folder);
  return nearest ? scriptsOf(nearest, name, args) : [];
}
