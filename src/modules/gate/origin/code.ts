// The telling arguments of a script or a one-liner, in whatever language.
import type { Place } from "../../../shell/analysis.ts";
import { linksIn, sentTo } from "./addresses.ts";
import { installsIn, packageLead } from "./dependencies.ts";
import type { Lead } from "./lead.ts";
import { pathsIn } from "./paths.ts";
import { folded } from "./text.ts";

const SQL_TARGET =
  /\b(?:delete from|drop (?:table|database|schema)(?: if exists)?|truncate(?: table)?|update(?= \S{1,100} set ))\s{1,9}["`]?(?:\w{1,60}\.)?(\w{3,100})/gi;
/** A call that removes rows, as object mappers and database clients name it. */
const REMOVAL = /(?:\.|->|::)(?:(?:delete|destroy)(?:_?(?:all|many|by))?|truncate|drop(?:Table|Collection)?)\b/i;
/** In such a statement: a model's class, a member of a database client, or a table in quotes. */
const MODEL = /\b([A-Z][a-z]\w{1,60})|\b(?:db|prisma|models)\.(\w{3,60})\.|\(["'](\w{3,60})["']\)/g;
/** R, Julia, Elixir and PowerShell install from inside the language. */
const INSTALL_CALL =
  /\b(?:install[._]\w{1,12}|pkg_install|(?:Pkg\.add|Mix\.install))\((?:c\(|\[)?\{?\\?["':]([\w./-]{2,100})|\bInstall-(?:Module|Package) (?:-Name )?([\w.-]{2,100})/g;

/** Code says `OrderItem` or `order_items` where a person says "order items". */
function tableLead(name: string): Lead {
  const words = folded(name.replace(/(?<=[a-z])(?=[A-Z])/g, "_")).split("_");
  const stems = ["_", " ", ""].map((joint) => words.join(joint).replace(/ies$/, "y").replace(/s$/, ""));
  const forms = stems.flatMap((stem) => [`${stem}s`, stem, stem.replace(/y$/, "ies")]);
  return { kind: "name", spellings: [...new Set(forms)].map((form) => [form]) };
}

/** The tables whose rows the code deletes or overwrites. */
export function tablesIn(code: string): Lead[] {
  const statements = code.replace(/\n[ \t]*(?=\.|->)/g, "").split(/[\n;]/);
  const models = statements.filter((each) => REMOVAL.test(each)).flatMap((each) => [...each.matchAll(MODEL)]);
  return [...code.matchAll(SQL_TARGET), ...models].map(([, ...groups]) => tableLead(groups.join("")));
}

export function installCallsIn(code: string): Lead[] {
  return [...code.matchAll(INSTALL_CALL)].flatMap(([, ...groups]) => packageLead(groups.join("")));
}

export function leadsOfCode(code: string, place: Place): Lead[] {
  return [
    ...linksIn(code).map(sentTo),
    ...installsIn(code),
    ...installCallsIn(code),
    ...pathsIn(code, place),
    ...tablesIn(code),
  ];
}
