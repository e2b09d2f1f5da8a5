// The packages, images and extensions that a word, a text or a manifest names.
import { shell } from "../../../host/shell.ts";
import { linksIn, sentTo } from "./addresses.ts";
import type { Lead } from "./lead.ts";
import { folded } from "./text.ts";

interface Format {
  files: RegExp;
  /** The first group of each is a package. */
  names: readonly RegExp[];
}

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

const FORMATS: readonly Format[] = [
  { files: /\/(?:package|composer|deno|vcpkg)\.jsonc?$/, names: [JSON_ENTRY, PREFIXED] },
  { files: /\/(?:requirements[\w.-]*\.(?:txt|in)|setup\.(?:py|cfg)|environment\.ya?ml)$/, names: [REQUIREMENT] },
  { files: /\/(?:pyproject\.toml|Pipfile)$/, names: [REQUIREMENT, TOML_ENTRY] },
  { files: /\/(?:Cargo|pixi|\.?mise|Project)\.toml$/, names: [TOML_ENTRY, TOML_TABLE] },
  { files: /\/go\.mod$/, names: [/(?<!\S)([\w./-]{2,200}) v\d/g] },
  { files: /\/(?:Gemfile|Podfile|Brewfile|cpanfile)$|\.gemspec$/, names: [AFTER_KEYWORD] },
  { files: /\/pom\.xml$/, names: [/<artifactId>\s{0,20}([\w.-]{2,100})/g] },
  { files: /\.(?:gradle(?:\.kts)?|versions\.toml)$/, names: [GRADLE, GRADLE_PLUGIN] },
  { files: /\.sbt$/, names: [/" %{1,3} "([a-z][\w.-]{1,100})"/g] },
  { files: /\/(?:deps\.edn|project\.clj)$/, names: [/[\s[{]([\w./-]{2,100}) (?:\{:mvn|"\d)/g] },
  {
    files: /\.(?:cs|fs|vb)proj$|\/(?:Directory\.\w+\.props|packages\.config)$/,
    names: [/<Package\w{0,9} (?:Include|id)="([\w.-]{2,100})/gi],
  },
  { files: /\/mix\.exs$/, names: [/\{:(\w{2,100}), /g] },
  { files: /\/pubspec\.yaml$/, names: [/^ {1,8}(?!sdk)([a-z]\w{1,100}): ["']?(?:[\^>\d]|any\b)/gm] },
  { files: /\.tf$/, names: [/\bsource {1,20}= "([\w./-]{2,100})/g] },
  // These name their sources by links, which are traced in any such file.
  { files: /\/(?:Package\.swift|Chart\.yaml|flake\.nix)$/, names: [] },
  { files: /\/(?:(?:docker-)?compose[\w.-]*\.ya?ml)$/, names: [] },
];

/** A CI action or a container image, in whichever file. */
const ACTION_OR_IMAGE = /(?:\b(?:uses|image):|^FROM) ["']?([\w./-]{2,100})/gm;
/** What `package.json` and its kin say about the package itself. Nothing fetches or runs it. */
const DESCRIPTIVE = ["description", "homepage", "repository", "bugs", "funding", "author", "contributors"];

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

/** The packages of the install commands in a text, such as a script or a manual. */
export function installsIn(text: string): Lead[] {
  return shell().packagesMentionedIn(text).flatMap(packageLead);
}

export function isManifest(path: string): boolean {
  return FORMATS.some(({ files }) => files.test(path));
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

export function dependenciesIn(path: string, text: string): Lead[] {
  const names = FORMATS.find(({ files }) => files.test(path))?.names ?? [];
  return [...names, ACTION_OR_IMAGE]
    .flatMap((pattern) => [...text.matchAll(pattern)])
    .flatMap(([, name = ""]) => packageLead(name));
}
