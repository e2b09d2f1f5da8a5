import { columns } from "../../src/events/text.ts";
import type { Subcommand } from "./subcommand.ts";

/** By task. A subcommand that none of these names is listed last. */
const GROUPS: Readonly<Record<string, readonly string[]>> = {
  "See what happened": ["status", "trace", "explain", "show", "inspect"],
  "Put something back": ["undo", "redo", "release", "mend"],
  "Choose what is enforced": ["preset", "live", "shadow", "on", "off"],
  "Set your own rules": ["protect", "deny", "allow", "rules", "check"],
  "Add a classifier": ["setup", "auth", "evaluate"],
  "Measure it on your own work": ["audit", "stats", "label", "review", "recommend", "calibrate", "replay", "export"],
};

const REMOVAL = [
  "Remove pi-jev",
  "  Run pi remove with the URL or the full path that pi list shows. Then",
  "  delete jev/ and jev.json in Pi's folder, which is ~/.pi/agent by default.",
];

export function helpLines(all: readonly Subcommand[]): string[] {
  const grouped = Object.values(GROUPS).flat();
  const others = all.map(({ name }) => name).filter((name) => !grouped.includes(name));
  const rows = new Map(
    columns(
      all.map(({ name, about }) => [`/jev ${name}`, about]),
      "  ",
    ).map((row, at) => [all[at]?.name, row]),
  );
  const groups = Object.entries({ ...GROUPS, More: others }).flatMap(([title, names]) => [
    title,
    ...names.flatMap((name) => rows.get(name) ?? []),
  ]);
  return [...groups, ...REMOVAL];
}
