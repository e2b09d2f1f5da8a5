export const PI_FLOOR: string = "1.6";

function isBelow(version: string, floor: string): boolean {
  return version.localeCompare(floor, "en", { numeric: true }) < 0;
}

export const tidiesPaths = (piVersion: string): boolean => isBelow(piVersion, "1.11");

/** Why pi-jev cannot run on this host, if it cannot. */
export function unsupported(piVersion: string, { node, bun }: { node: string; bun?: string }): string | undefined {
  if (isBelow(piVersion, PI_FLOOR))
    return `pi-jev is off: it needs Pi ${PI_FLOOR} or later, and this is Pi ${piVersion}. Run pi update.`;
  if (!bun && isBelow(node, "22.19"))
    return `pi-jev is off: it needs Node 22.19 or later, and this is Node ${node}. Update Node.`;
  return undefined;
}
