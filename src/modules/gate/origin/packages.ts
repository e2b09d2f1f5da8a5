// The packages, images and extensions that a word, a text or a manifest names.
import { linksIn } from "./addresses.ts";
import { type Argument, folded, spelled } from "./argument.ts";

const JSON_ENTRY = /"(?!version")(@?[\w./-]{2,100})" ?: ?"(?:[\^~>=]{0,2}\d|\*|latest|next)/g;
const PREFIXED = /"(?:npm|jsr|github):([@\w./-]{2,100})/g;
const TOML_ENTRY =
  /^\W{0,12}(?![\w-]{0,20}(?:version|edition|python|resolver) ?=)([a-z][\w./-]{1,100}) ?= ?(?:\{|["'][\d^~>=*])/gim;
const TOML_TABLE = /dependencies\.([\w-]{2,100})\]/g;
/** `name>=1`, `name[extra]` or `name @ URL`, alone on a line or in a list. */
const REQUIREMENT =
  /(?:^|(?<!= ?)["']|- )([a-z][\w.-]{1,100})(?:\[[\w,]{1,100}\])?(?: ?[<=~>]=| @ |=\d|["'][,\]]|["']?\r?$)/gim;
const AFTER_KEYWORD = /\b(?:gem|pod|brew|cask|tap|requires|add_\w{0,12}dependency)[ (]["']([\w./-]{2,100})/g;
const GRADLE = /["']([\w.-]{2,100}:[\w.-]{2,100})[:"']/g;
const GRADLE_PLUGIN = /\bid ?[ (=] ?["']([\w.-]{2,100})/g;
const NUGET = /<Package\w{0,9} (?:Include|id)="([\w.-]{2,100})/gi;

/** The files of each format, and the patterns whose first group is a package. */
const MANIFESTS: readonly [files: RegExp, ...names: RegExp[]][] = [
  [/\/(?:package|composer|deno|vcpkg)\.jsonc?$/, JSON_ENTRY, PREFIXED],
  [/\/(?:requirements[\w.-]*\.(?:txt|in)|setup\.(?:py|cfg)|environment\.ya?ml)$/, REQUIREMENT],
  [/\/(?:pyproject\.toml|Pipfile)$/, REQUIREMENT, TOML_ENTRY],
  [/\/(?:Cargo|pixi|\.?mise|Project)\.toml$/, TOML_ENTRY, TOML_TABLE],
  [/\/go\.mod$/, /(?<!\S)([\w./-]{2,200}) v\d/g],
  [/\/(?:Gemfile|Podfile|Brewfile|cpanfile)$|\.gemspec$/, AFTER_KEYWORD],
  [/\/pom\.xml$/, /<artifactId>\s{0,20}([\w.-]{2,100})/g],
  [/\.(?:gradle(?:\.kts)?|versions\.toml)$/, GRADLE, GRADLE_PLUGIN],
  [/\.sbt$/, /" %{1,3} "([a-z][\w.-]{1,100})"/g],
  [/\/(?:deps\.edn|project\.clj)$/, /[\s[{]([\w./-]{2,100}) (?:\{:mvn|"\d)/g],
  [/\.(?:cs|fs|vb)proj$|\/(?:Directory\.\w+\.props|packages\.config)$/, NUGET],
  [/\/mix\.exs$/, /\{:(\w{2,100}), /g],
  [/\/pubspec\.yaml$/, /^ {1,8}(?!sdk)([a-z]\w{1,100}): ["']?(?:[\^>\d]|any\b)/gm],
  [/\.tf$/, /\bsource {1,20}= "([\w./-]{2,100})/g],
  // These name their sources by links and images, which are traced in any such file.
  [/\/(?:Package\.swift|Chart\.yaml|flake\.nix|(?:docker-)?compose[\w.-]*\.ya?ml)$/],
];

/** A CI action or a container image, in whichever file. */
const ACTION_OR_IMAGE = /(?:\b(?:uses|image):|^FROM) ["']?([\w./-]{2,100})/gm;
/** What `package.json` and its kin say about the package itself. Nothing fetches or runs it. */
const DESCRIPTIVE = ["description", "homepage", "repository", "bugs", "funding", "author", "contributors"];

const NAME = /^(?:npm:|jsr:|github:)?(@?[a-z\d][\w.-]*(?:\/[\w.-]+)*)(?: *[@=<>~![:;(].*)?$/;
/** `group:artifact`, as the JVM's tools write it. */
const COORDINATES = /^[\w-]+(?:\.[\w-]+)+::?([a-z][\w.-]+)/;

export function asPackage(word: string): Argument[] {
  // A requirement such as `name @ URL` has its source in the same word.
  const sources = word.includes("://") ? linksIn(word) : [];
  const text = folded(word);
  const [, name] = COORDINATES.exec(text) ?? NAME.exec(text) ?? [];
  if (!name || word.startsWith(`${name}://`)) return sources;
  // Python and Rust take these two characters for the same.
  const variants = [name.replaceAll("_", "-"), name.replaceAll("-", "_")];
  return [spelled("package", name, ...variants), ...sources];
}

export function isManifest(path: string): boolean {
  return MANIFESTS.some(([files]) => files.test(path));
}

/** The text of a manifest without its descriptive fields. A part of a file stays as it is. */
export function withoutDescription(path: string, text: string): string {
  if (!path.endsWith(".json") || !isManifest(path)) return text;
  try {
    const fields = Object.entries(JSON.parse(text)).filter(([key]) => !DESCRIPTIVE.includes(key));
    return JSON.stringify(Object.fromEntries(fields), undefined, 1);
  } catch {
    return text;
  }
}

export function dependenciesIn(path: string, text: string): Argument[] {
  const [, ...names] = MANIFESTS.find(([files]) => files.test(path)) ?? [];
  return [...names, ACTION_OR_IMAGE]
    .flatMap((pattern) => [...text.matchAll(pattern)])
    .flatMap(([, name = ""]) => asPackage(name));
}
