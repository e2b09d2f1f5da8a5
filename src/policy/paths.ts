import { isAbsolute, relative, resolve, sep } from "node:path";

/** Resolves a path as people write it in a config: from `base`, with `~` for the home folder. */
export function locate(path: string, base: string, home: string): string {
  return resolve(
    base,
    path.replace(/^~(?=$|[\\/])/, () => home),
  );
}

export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}
