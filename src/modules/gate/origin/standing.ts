// Files whose text runs or instructs later, and what is telling in such text.
import { linksIn, sentTo } from "./addresses.ts";
import { dependenciesIn, installsIn, isManifest, withoutDescription } from "./dependencies.ts";
import type { Lead } from "./lead.ts";
import { folded } from "./text.ts";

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

export function isStandingFile(path: string): boolean {
  const slashed = path.replaceAll("\\", "/");
  return isManifest(slashed) || STANDING_FILES.some((files) => files.test(slashed));
}

function passagesOf(line: string): string[] {
  const words = folded(line).match(/\S+/g) ?? [];
  const text = words.join(" ").replace(/^(?:[-*>#]+ |\d+\. |run: |"[\w:-]+": ?")+|[",.]+$/g, "");
  const runs = words.flatMap((_, at) =>
    at % RUN_STEP === 0 && at + RUN_WORDS <= words.length ? words.slice(at, at + RUN_WORDS).join(" ") : [],
  );
  const isTelling = text.length >= SHORTEST_LINE && words.length > 2;
  return [...(isTelling ? [text] : []), ...runs, ...(text.match(UNSPACED_SCRIPT) ?? [])];
}

/** What new text for a standing file would make the project fetch, install or obey. */
export function leadsOfStanding(path: string, written: string): Lead[] {
  const slashed = path.replaceAll("\\", "/");
  const text = withoutDescription(slashed, written);
  const passages = text.split("\n").flatMap(passagesOf);
  return [
    ...linksIn(text).map(sentTo),
    ...dependenciesIn(slashed, text),
    ...installsIn(text),
    ...passages.map((passage): Lead => ({ kind: "text", spellings: [[passage]] })),
  ];
}
