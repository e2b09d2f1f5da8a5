// The packages, images and extensions that a command installs or runs.
import { posix } from "node:path";
import type { Part } from "../../../shell/analysis.ts";
import { linksIn, sentTo } from "./addresses.ts";
import type { Lead } from "./lead.ts";
import { folded } from "./text.ts";

const MANAGERS =
  /^(?:npm|pnpm|yarn|bun|deno|pip[\d.]*|pipx|pipenv|uv|poetry|pdm|conda|mamba|micromamba|cargo|go|gem|bundle|composer|dotnet|brew|apt|apt-get|dnf|yum|apk|zypper|snap|flatpak|choco|winget|scoop|nix|helm|luarocks|nuget|paket|dart|flutter|cabal|stack|opam|mix|nimble|shards|vcpkg|conan|pixi|rye|port|pkg|pecl|cpan|cs|jbang|mise|asdf|ansible-galaxy|codium|cpanm|pi|gh|code|cursor|python[\d.]*)$/;
const INSTALLS =
  /^(?:install|i|add|get|require|tap|binstall|inject|use|archive\.install|escript\.install|--install-extension)$/;
/** These fetch a package and run it. Only their first operand is one. */
const RUNS_PACKAGE =
  /^(?:npx|bunx|pnpx|uvx|(?:npm|pnpm|yarn|bun) (?:exec|x|dlx|create|init)|pipx run|uv tool run|go run|cs launch|nix run|pixi exec|gem exec|(?:docker|podman) (?:run|pull))(?= )/;
const AFTER_RUNNER = /\b(?:npx|bunx|pnpx|uvx|dlx|pipx|(?:npm|bun) (?:exec|x)|uv tool) ([^;&|\n]*)/g;
/** Flags whose value is no package. */
const TAKES_VALUE =
  /^(?:-[rcCevtFw]|--(?:filter|prefix|cwd|workspace|requirement|registry|(?:extra-)?index-url|target|features|group|version|name|env|volume|network|platform|entrypoint|workdir|user))$/;
const NAME = /^(?:npm:|jsr:|github:)?(@?[a-z\d][\w.-]*(?:\/[\w.-]+)*)(?: *[@=<>~![:;(].*)?$/;
/** `group:artifact`, as the JVM's tools write it. */
const COORDINATES = /^[\w-]+(?:\.[\w-]+)+::?([a-z][\w.-]+)/;

export function packageLead(word: string): Lead[] {
  // pip's `name @ URL` has its source in the same word.
  const sources = word.includes("://") ? linksIn(word).map(sentTo) : [];
  const name = COORDINATES.exec(folded(word))?.[1] ?? NAME.exec(folded(word))?.[1];
  if (!name || word.startsWith(`${name}://`)) return sources;
  // Python and Rust take these two characters for the same.
  const spellings = new Set([name, name.replaceAll("_", "-"), name.replaceAll("-", "_")]);
  return [{ kind: "package", spellings: [...spellings].map((spelling) => [spelling]) }, ...sources];
}

function operandsOf(words: readonly string[]): string[] {
  return words.filter((word, at) => !word.startsWith("-") && !TAKES_VALUE.test(words[at - 1] ?? ""));
}

export function packagesIn([path = "", ...argv]: readonly string[]): Lead[] {
  const program = posix.basename(path);
  const runner = RUNS_PACKAGE.exec([program, ...argv.slice(0, 3), ""].join(" "))?.[0];
  if (runner) {
    const rest = argv.slice(runner.split(" ").length - 1);
    const flagged = rest.flatMap((word) => /^--(?:package|from)=(.+)/.exec(word)?.[1] ?? []);
    return [...flagged, ...operandsOf(rest).flatMap(packageNamed).slice(0, 1)].flatMap(packageLead);
  }
  if (/^mvnw?$/.test(program))
    return argv.flatMap((word) => /^-Dartifact=(.+)/.exec(word)?.[1] ?? []).flatMap(packageLead);
  const verb = argv.findIndex((word) => INSTALLS.test(word) || (program === "pacman" && /^-S/.test(word)));
  const isManager = program === "pacman" || MANAGERS.test(program);
  if (!isManager || verb < 0 || operandsOf(argv.slice(0, verb)).length > 1) return [];
  // `dotnet add package NAME`
  return operandsOf(argv.slice(verb + 1))
    .filter((word) => !/^(?:package|collection|role)$/.test(word))
    .flatMap(packageLead);
}

/** A port such as `8080:80` is a flag's value, whatever the flag. */
const packageNamed = (word: string): string[] => (/^[\d:.]+$/.test(word) ? [] : [word]);

/** The analyser reports `npx NAME` as a run of NAME, so the runner is looked for in the command's own text. */
export function packagesRunBy(command: string, parts: readonly Part[]): Lead[] {
  const run = new Set([...command.matchAll(AFTER_RUNNER)].flatMap(([, rest = ""]) => rest.split(/[\s"']+/)));
  return parts.flatMap(({ words: [program = ""] }) => (run.has(program) ? packageLead(program) : []));
}
