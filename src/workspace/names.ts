// A file's name is bytes, and need not be UTF-8. Here each byte that is not stands as a lone surrogate, so none is lost.
import { isUtf8 } from "node:buffer";
import nativePaths, { basename, dirname, type PlatformPath, sep } from "node:path";

const ESCAPE_BASE = 0xdc00;
const ESCAPED = /([\udc80-\udcff])/u;

export function nameOf(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString("latin1").replace(/[^/\0]+/g, (part) => {
    const own = Buffer.from(part, "latin1");
    if (isUtf8(own)) return own.toString();
    return part.replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(ESCAPE_BASE + byte.charCodeAt(0)));
  });
}

export function bytesOf(name: string): Buffer {
  // The split leaves the escaped bytes at the odd places.
  const parts = name.split(ESCAPED).map((part, at) => {
    return at % 2 ? Buffer.of(part.charCodeAt(0) - ESCAPE_BASE) : Buffer.from(part);
  });
  return Buffer.concat(parts);
}

/** A path as the file system takes it. */
export function raw(path: string): string | Buffer {
  return ESCAPED.test(path) ? bytesOf(path) : path;
}

/** The folders above a path, the nearest first. */
export function* ancestorsOf(path: string): Generator<string> {
  for (let below = path; dirname(below) !== below; below = dirname(below)) yield dirname(below);
}

/** A path, and then the folders above it. */
export const upFrom = (path: string): string[] => [path, ...ancestorsOf(path)];

/** Whether a path is this folder or lies in it. Both are absolute and normal. */
export function isAtOrBelow(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

export function isInAny(folders: readonly string[], path: string): boolean {
  return folders.some((folder) => isAtOrBelow(folder, path));
}

/** The same, for very many folders. */
export function liesIn(folders: ReadonlySet<string>, path: string): boolean {
  return upFrom(path).some((each) => folders.has(each));
}

export const pathsOf = (items: readonly { path: string }[]): string[] => items.map(({ path }) => path);
export const isIgnoreFile = (path: string): boolean => basename(path) === ".gitignore";

/** The same for all spellings that some disk takes for one name. */
export const folded = (path: string): string => path.normalize("NFC").toLowerCase();

/** A path as git spells it: from the root, and with forward slashes on every system. */
export function gitNameOf(root: string, path: string, paths: PlatformPath = nativePaths): string {
  return paths.relative(root, path).replaceAll(paths.sep, "/");
}

/** The `.git` that a path is, or lies in. */
export function dotGitOf(path: string): string | undefined {
  return /^.*?[\\/]\.git(?=[\\/]|$)/s.exec(path)?.[0];
}
