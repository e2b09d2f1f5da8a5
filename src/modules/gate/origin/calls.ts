// The arguments of a call that installs, runs, sends or changes something. Those of a command come from its effects.
import { posix, relative } from "node:path";
import { accessOf, changeOf, editsOf, isShell, pathOf } from "../../../host/calls.ts";
import type { ToolCall } from "../../../host/host.ts";
import { readCall } from "../../../host/reading.ts";
import { shell } from "../../../host/shell.ts";
import { isWithin } from "../../../policy/paths.ts";
import type { Analysis, Place } from "../../../shell/analysis.ts";
import { type Contact, changedPaths, effectsOf, ownRuns, type Run, textGivenTo } from "../../../shell/effects.ts";
import { listed } from "../../../shell/marks.ts";
import { addressesSetBy } from "../../../shell/requests.ts";
import { stringsIn } from "../arguments.ts";
import { addressOf, followed, linksIn, sentTo } from "./addresses.ts";
import { type Argument, asCommand, asIdentifier, asIssue, asPath, pathsAmong, spelled } from "./argument.ts";
import { argumentsOfCode, argumentsOfStanding, isStandingFile, placesIn, tablesIn } from "./contents.ts";
import { asPackage } from "./packages.ts";

/** What is known beside the call. A command may change folder first, so files go by the last part of their path. */
interface Scene {
  place: Place;
  /** What the agent put into a file in this session: its text, or the command that made it. */
  written(path: string): string | undefined;
  isDownload(path: string): boolean;
}

const USUAL_HEADER = /^(?:(?:accept[\w-]*|content-type):|mozilla\/)/i;
const BUCKET = /^(?:s3|gs|az):\/\/[\w.-]+/i;
const REPOSITORY = /^[\w.-]+\/[\w.-]+$/;
const SOURCE_FILE = /\.(?:[cm]?[jt]sx?|py|rb|php|go|rs|java|jar|sh|so|node)$/;
/** Doubts about what a program looks at, and not about what it does. */
const DOUBTS_OF_READING = ["outside-project", "may-hold-secrets", "unresolved"];

const takesProse = ({ takes }: Run): boolean => takes === "text" || takes === "messages";
const has = (run: Run, kind: "send" | "unpack" | "thread"): boolean => effectsOf([run], kind).length > 0;

/** `feedsCode`: the command may run what it fetches, so to fetch is no longer harmless. */
function argumentsOfContact({ kind, address, headers = [] }: Contact, run: Run, feedsCode: boolean): Argument[] {
  const host = addressOf(address);
  const unusual = headers.filter((header) => !USUAL_HEADER.test(header));
  if (host) return [kind === "fetch" && !feedsCode ? followed(host, unusual) : sentTo(host)];
  if (run.takes !== "messages") return [];
  if (REPOSITORY.test(address)) return [spelled("address", address)];
  // A route of an API names what it changes last, unless that is a thread, which is an effect of its own.
  return has(run, "thread") ? [] : asIdentifier(posix.basename(address));
}

/** Beside its known contacts, a program may connect to any argument that can only be an address, or that is set as one. */
function addressesOf(run: Run, feedsCode: boolean): Argument[] {
  if (run.parts.length === 0 || (takesProse(run) && run.onlyReads)) return [];
  const contacts = effectsOf([run], "fetch", "send");
  const onlyFetches = contacts.length > 0 && !has(run, "send");
  const words = onlyFetches ? [] : run.argv.slice(1);
  const found = contacts.flatMap((contact) => argumentsOfContact(contact, run, feedsCode));
  const certain = words.map(addressOf).filter((address) => address?.isCertain);
  const set = addressesSetBy(words, run.variables).map(addressOf);
  for (const address of [...certain, ...set]) if (address) found.push(sentTo(address));
  const buckets = words.flatMap((word) => BUCKET.exec(word) ?? []);
  return found.concat(buckets.map((bucket) => spelled("address", bucket)));
}

/** The receiver may be the user's own choice, while outside text chose what to send. */
function sentFiles(runs: readonly Run[], open: readonly Run[]): Argument[] {
  const senders = open.filter((run) => run.takes === "messages" || (run.takes === "text" && has(run, "send")));
  if (senders.length === 0) return [];
  const files: string[] = [];
  for (const run of ownRuns(runs)) {
    const printsFiles = effectsOf([run], "show").some(({ what }) => what === "files");
    if (!printsFiles && run.role !== "other" && !senders.includes(run)) continue;
    for (const { path } of effectsOf([run], "read")) files.push(relative(run.cwd, path));
  }
  return files.filter((path) => /\.\w+$/.test(path)).map((path) => spelled("name", path));
}

/** What a run may act on by name: an account, a resource or a service. A word with a slash or a dot is taken for a file. */
function namesOf({ words, takes }: Run): Argument[] {
  if (takes === "text" || takes === "code") return [];
  const values = words.slice(2).map((word) => word.replace(/^[\w[\]-]+=/, ""));
  return values.filter((word) => !/[./]/.test(word)).flatMap(asIdentifier);
}

/** A run that no rule knows to be routine may do anything with its words, and with `text`, which the whole command holds. */
function argumentsOfOpenRun(run: Run, text: string, { place, written, isDownload }: Scene): Argument[] {
  const { words, takes } = run;
  const files = words.filter((word, at) => at === 0 || takes === "code" || isDownload(word));
  const code = takesProse(run) ? "" : text;
  return [
    takes === "code" ? placesIn(text, place) : [],
    tablesIn(code),
    shell().packagesInCode(code).flatMap(asPackage),
    takes === "job" ? argumentsOfStanding(text) : [],
    files.flatMap((file) => argumentsOfCode(written(file) ?? "", place)),
    pathsAmong(words, place),
    asCommand(words, run.task),
    namesOf(run),
  ].flat();
}

/** A line that is too short to be told by its text may still have come with the whole command that writes it. */
function asStandingWriter(run: Run, at: number, runs: readonly Run[]): Argument[] {
  const changes = effectsOf([run], "append", "edit", "replace");
  if (!changes.some(({ path }) => isStandingFile(path))) return [];
  return asCommand(runs.slice(run.fedFrom, at + 1).flatMap(({ words }) => words));
}

/** Whether a run may do more than look. */
function mayAct({ parts, onlyReads }: Run): boolean {
  const open = parts.filter(({ outcome }) => outcome !== "allow");
  return open.some(({ rule }) => !onlyReads || !DOUBTS_OF_READING.includes(rule));
}

/** A wrapper that fetches the tool which it starts brings nothing new, if that tool is a routine one. */
function mayInstall({ role, parts }: Run, at: number, runs: readonly Run[]): boolean {
  const startsRoutine = runs[at + 1]?.parts.every(({ outcome }) => outcome === "allow");
  return role !== "wrapper" || parts.length > 0 || !startsRoutine;
}

function argumentsOfCommand({ runs, parts, written }: Analysis, scene: Scene): Argument[] {
  const { place } = scene;
  const text = textGivenTo(ownRuns(runs));
  const writes = changedPaths(runs);
  const open = runs.filter(mayAct);
  const unpackers = runs.filter((run) => has(run, "unpack"));
  const archives = unpackers.flatMap(({ words }) => words.filter(scene.isDownload));
  const code = writes.filter((path) => SOURCE_FILE.test(path) || isStandingFile(path));
  const feedsCode =
    code.some((path) => isWithin(place.root, path)) ||
    unpackers.length > 0 ||
    parts.some(({ rule }) => rule === "network.run-fetched");
  function putInto(path: string): Argument[] {
    // What an editor or a script puts into a file is only known to be among the command's words.
    const texts = [written.get(path) ?? "", text.replace(/["']|\\n/g, "\n"), text];
    return texts.flatMap((each) => argumentsOfStanding(each, path));
  }
  return [
    runs.flatMap((run) => addressesOf(run, feedsCode)),
    effectsOf(runs.filter(mayInstall), "install").flatMap(({ name }) => asPackage(name)),
    archives.flatMap((archive) => linksIn(scene.written(archive) ?? "")),
    sentFiles(runs, open),
    effectsOf(runs, "thread").map(({ number }) => asIssue(number)),
    writes.flatMap((path) => asPath(path, place)),
    open.flatMap((run) => argumentsOfOpenRun(run, text, scene)),
    writes.filter(isStandingFile).flatMap(putInto),
    runs.flatMap(asStandingWriter),
  ].flat();
}

const LOOKING_TOOL =
  /\b(?:(?:web)?(?:fetch|search)|get|read|browse|navigate|open|view|list|crawl|scrape|visit|find|lookup|describe|show|grep|output|wait)\b/;
const DESTROYING_TOOL =
  /\b(?:delete|remove|drop|destroy|purge|wipe|revoke|terminate|clear|reset|erase|empty|truncate|flush|trash)\b/;
const SENDING_TOOL = /\b(?:send|upload|attach|share|post|publish|forward|export)\b/;
const ADDRESS_KEY = /url|host|endpoint|domain/i;
/** One word, or a link with spaces in its query. A link inside prose is not acted on. */
const ONE_VALUE = /^(?:\S+|https?:.*)$/;
/** A link to an issue or a pull request stands for its repository. */
const THREAD = /\/(?:issues|pull|-\/merge_requests)\/\d+\/?$/;
const NAME = /^[\w./:@-]{4,200}$/;
/** What these store instructs later sessions. */
const MEMORY_TOOL = /\b(?:memory|memories|remember|memorize)\b/;
const FILE_KEY = /file|path/i;
const THREAD_KEY = /^(?:issue|pull|pr|mr|merge_?request)_?(?:number|i?id)?$/i;
const BODY_KEY = /^(?:body|data|json|form|payload|headers)$/i;
const CODE_KEY = /^(?:command|cmd|script|code|sql|statement|query)$/i;
const CHANGING_SQL = /^\s*(?:drop|delete|truncate|update|insert|alter|grant|create)\s/i;
const PACKAGE_KEY = /package|dependenc|image|extension|plugin/i;
const RECIPIENT_KEY = /^(?:to|cc|bcc|recipients?|username|collaborator|invitee|new_?owner|phone\w*)$/i;

/** Of another extension's tool, only the name and the arguments are known. */
function argumentsOfTool({ tool, input }: ToolCall, scene: Scene): Argument[] {
  const words = tool.replace(/_|(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();
  const method = String(input.method);
  const destroys = DESTROYING_TOOL.test(words);
  const hasBody = Object.keys(input).some((key) => BODY_KEY.test(key));
  const acts = destroys || hasBody || /^(?:post|put|patch|delete)$/i.test(method);
  const onlyLooks = !acts && (LOOKING_TOOL.test(words) || /^get$/i.test(method));
  return stringsIn(input, { withNumbers: true }).flatMap(([key, value]) => {
    if (CODE_KEY.test(key) && CHANGING_SQL.test(value)) {
      return [...asCommand(listed(value)), ...tablesIn(value)];
    }
    if (CODE_KEY.test(key) && !onlyLooks) {
      const analysis = shell().analyseCommand(value, scene.place, shell().NO_POLICY);
      return [...argumentsOfCommand(analysis, scene), ...argumentsOfCode(value, scene.place)];
    }
    const address = ONE_VALUE.test(value) && addressOf(value.replace(THREAD, ""));
    const isAddress = address && (address.isCertain || ADDRESS_KEY.test(key));
    if (onlyLooks) return isAddress && !address.mailbox && key !== "query" ? followed(address) : [];
    if (MEMORY_TOOL.test(words) && !destroys) return argumentsOfStanding(value);
    if (isAddress) return sentTo(address);
    if (PACKAGE_KEY.test(key)) return asPackage(value);
    if (RECIPIENT_KEY.test(key)) return spelled("address", value);
    if (/^[~/]|^\.\./.test(value)) return pathsAmong([value], scene.place);
    if (THREAD_KEY.test(key) && /^\d+$/.test(value)) return asIssue(value);
    if (destroys) return NAME.test(value) ? spelled("name", value) : [];
    // Outside text names the project's files all the time, as a review does.
    return FILE_KEY.test(key) && !SENDING_TOOL.test(words) ? [] : asIdentifier(value);
  });
}

export function argumentsOfCall(call: ToolCall, scene: Scene): Argument[] {
  const { place } = scene;
  const reading = isShell(call) && readCall(call, place);
  if (reading) return argumentsOfCommand(reading, scene);
  if (!accessOf(call)) return argumentsOfTool(call, scene);
  const path = accessOf(call) === "write" && pathOf(call, place);
  if (!path) return [];
  if (!isStandingFile(path)) return asPath(path, place);
  const kept = new Set(editsOf(call).flatMap(({ oldText }) => oldText.split("\n")));
  const lines = changeOf(call).split("\n");
  const added = lines.filter((line) => !kept.has(line)).join("\n");
  return [...asPath(path, place), ...argumentsOfStanding(added, path)];
}
