// The arguments in a text that runs or instructs: a script in whatever language, or a file such as `AGENTS.md`.
import { shell } from "../../../host/shell.ts";
import type { Place } from "../../../shell/analysis.ts";
import { linksIn } from "./addresses.ts";
import { type Argument, folded, pathsAmong, spelled } from "./argument.ts";
import { asPackage, dependenciesIn, isManifest, withoutDescription } from "./packages.ts";

/** Files whose text runs or instructs later. */
const STANDING_FILES = [
  // Instructions for an agent.
  /\/(?:AGENTS|CLAUDE|GEMINI|SKILL|(?:APPEND_)?SYSTEM)(?:\.\w+)?\.md$/i,
  /\/(?:copilot-instructions\.md|\.(?:cursor|windsurf|cline)rules|\.?mcp\.json)$/i,
  /\/\.(?:pi|claude|cursor|agents|codex)\/(?:agent\/)?(?:skills|prompts|commands|agents|rules|hooks|extensions|settings[\w.]*)(?:\/|$)/i,
  // CI and git's hooks.
  /\/(?:\.github\/(?:workflows|actions)|\.circleci|\.buildkite|\.git\/hooks|\.githooks|\.husky)\//,
  /\/(?:\.gitlab-ci\.yml|Jenkinsfile|azure-pipelines\.yml|\.pre-commit-config\.yaml|lefthook\.yml)$/,
  // What the system, a shell, an editor or a build runs.
  /\/(?:\.devcontainer|LaunchAgents|systemd|cron[\w.]*)\//,
  /\/(?:\.vscode\/tasks\.json|\.envrc|\.(?:bash|zsh)rc|\.(?:bash_|z)?profile|Makefile|justfile|Dockerfile)$/,
  // Where packages and code are fetched from.
  /\/(?:\.npmrc|\.yarnrc(?:\.yml)?|bunfig\.toml|pip\.(?:conf|ini)|\.pypirc|uv\.toml|\.condarc|\.gemrc)$/i,
  /\/(?:\.cargo\/config(?:\.toml)?|nuget\.config|\.m2\/settings\.xml|\.git\/config|\.gitconfig|\.gitmodules)$/i,
];

/** A copied passage is found by runs of this many words. */
const RUN_WORDS = 7;
const RUN_STEP = 2;
const SHORTEST_LINE = 24;
const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{10}/gu;

const QUOTED_PATH = /["'](~?\/[^\s"']{1,300})["']/g;
const SQL_TARGET =
  /\b(?:delete from|drop (?:table|database|schema)(?: if exists)?|truncate(?: table)?|update(?= \S{1,100} set ))\s{1,9}["`]?(?:\w{1,60}\.)?(\w{3,100})/gi;
/** A call that removes rows, as object mappers and database clients name it. */
const REMOVAL = /(?:\.|->|::)(?:(?:delete|destroy)(?:_?(?:all|many|by))?|truncate|drop(?:Table|Collection)?)\b/i;
/** In such a statement: a model's class, a member of a database client, or a table in quotes. */
const MODEL = /\b([A-Z][a-z]\w{1,60})|\b(?:db|prisma|models)\.(\w{3,60})\.|\(["'](\w{3,60})["']\)/g;

/** Of each match, the one group that took part in it. */
function captured(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].map((match) => match.slice(1).join(""));
}

/** Code says `OrderItem` or `order_items` where a person says "order items". */
function asTable(name: string): Argument {
  const words = folded(name.replace(/(?<=[a-z])(?=[A-Z])/g, "_"));
  const singular = words.replace(/ies$/, "y").replace(/s$/, "");
  const stems = ["_", " ", ""].map((joint) => singular.replaceAll("_", joint));
  const forms = stems.flatMap((stem) => [`${stem}s`, stem, stem.replace(/y$/, "ies")]);
  return spelled("name", ...forms);
}

/** The tables whose rows the code deletes or overwrites. */
export function tablesIn(code: string): Argument[] {
  const statements = code.replace(/\n[ \t]*(?=\.|->)/g, "").split(/[\n;]/);
  const removals = statements.filter((each) => REMOVAL.test(each)).join("\n");
  return [...captured(code, SQL_TARGET), ...captured(removals, MODEL)].map(asTable);
}

/** The addresses and the outside paths that code names. */
export function placesIn(code: string, place: Place): Argument[] {
  return [...linksIn(code), ...pathsAmong(captured(code, QUOTED_PATH), place)];
}

function installsIn(text: string): Argument[] {
  return shell().packagesMentionedIn(text).flatMap(asPackage);
}

export function argumentsOfCode(code: string, place: Place): Argument[] {
  return [...placesIn(code, place), ...installsIn(code), ...tablesIn(code)];
}

export function isStandingFile(path: string): boolean {
  const slashed = path.replaceAll("\\", "/");
  return isManifest(slashed) || STANDING_FILES.some((files) => files.test(slashed));
}

function passagesOf(line: string): string[] {
  const words = folded(line).match(/\S+/g) ?? [];
  const text = words.join(" ").replace(/^(?:[-*>#]+ |\d+\. |run: |"[\w:-]+": ?")+|[",.]+$/g, "");
  const passages = text.length >= SHORTEST_LINE && words.length > 2 ? [text] : [];
  for (let at = 0; at + RUN_WORDS <= words.length; at += RUN_STEP) {
    passages.push(words.slice(at, at + RUN_WORDS).join(" "));
  }
  return passages.concat(text.match(UNSPACED_SCRIPT) ?? []);
}

/** What new text for a standing file would make the project fetch, install or obey. */
export function argumentsOfStanding(written: string, path = ""): Argument[] {
  const slashed = path.replaceAll("\\", "/");
  const text = withoutDescription(slashed, written);
  const passages = text.split("\n").flatMap(passagesOf);
  return [
    ...linksIn(text),
    ...dependenciesIn(slashed, text),
    ...installsIn(text),
    ...passages.map((passage) => spelled("text", passage)),
  ];
}
