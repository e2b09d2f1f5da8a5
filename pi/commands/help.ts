import { columns } from "../../src/events/text.ts";
import type { Subcommand } from "./subcommand.ts";

interface Group {
  title: string;
  everyday: readonly string[];
  rest: readonly string[];
}

/** By task. A subcommand that none of these names is listed last, and only in `/jev help all`. */
const GROUPS: readonly Group[] = [
  { title: "See what happened", everyday: ["status", "trace", "diff"], rest: ["explain", "show", "inspect"] },
  { title: "Put something back", everyday: ["undo", "redo"], rest: ["release", "mend"] },
  { title: "Set your own rules", everyday: ["allow", "deny", "rules"], rest: ["protect", "check"] },
  { title: "Choose what is live", everyday: ["preset", "live", "shadow", "off"], rest: ["on"] },
  { title: "Add a provider", everyday: ["setup"], rest: ["auth", "evaluate"] },
  {
    title: "Measure it on your own work",
    everyday: [],
    rest: ["audit", "stats", "label", "review", "recommend", "calibrate", "replay", "export"],
  },
];

export const EVERYDAY: readonly string[] = GROUPS.flatMap(({ everyday }) => everyday);

const MORE = "/jev help all lists the rest, and /jev help NAME the arguments of one.";

const REMOVAL = [
  "To remove pi-jev, run pi remove with the source that pi list shows. Then",
  "delete jev/ and jev.json in Pi's folder, which is ~/.pi/agent by default.",
];

export function helpLines(all: readonly Subcommand[], showsAll: boolean): string[] {
  const grouped = GROUPS.flatMap(({ everyday, rest }) => [...everyday, ...rest]);
  const others = all.map(({ name }) => name).filter((name) => !grouped.includes(name));
  const shown = all.filter(({ name }) => showsAll || EVERYDAY.includes(name));
  const cells = shown.map(({ name, about }) => [`/jev ${name}`, about]);
  const rows = new Map(columns(cells, "  ").map((row, at) => [shown[at]?.name, row]));
  const lines = [...GROUPS, { title: "More", everyday: [], rest: others }].flatMap(({ title, everyday, rest }) => {
    const own = [...everyday, ...rest].flatMap((name) => rows.get(name) ?? []);
    return own.length > 0 ? [title, ...own] : [];
  });
  return [...lines, "", ...(showsAll ? [] : [MORE]), ...REMOVAL];
}
