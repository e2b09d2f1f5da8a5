// The telling arguments of a shell command, from its runs and their effects.
import { posix, relative } from "node:path";
import { isWithin } from "../../../policy/paths.ts";
import type { Analysis } from "../../../shell/analysis.ts";
import { type Contact, changedPaths, effectsOf, ownRuns, type Run, textGivenTo } from "../../../shell/effects.ts";
import { addressOf, followed, linksIn, sentTo } from "./addresses.ts";
import { installCallsIn, leadsOfCode, tablesIn } from "./code.ts";
import { packageLead } from "./dependencies.ts";
import { addressLead, identifierLead, issueLead, type Lead, nameLead, type Scene } from "./lead.ts";
import { pathLead, pathsAmong, pathsIn } from "./paths.ts";
import { isStandingFile, leadsOfStanding } from "./standing.ts";
import { folded } from "./text.ts";

const USUAL_HEADER = /^(?:(?:accept[\w-]*|content-type):|mozilla\/)/i;
/** The name of a variable or a setting that says where a program connects. */
const ADDRESS_SETTING = /(?:registry|index_url|index|proxy|mirror|host|endpoint)$/i;
const BUCKET = /^(?:s3|gs|az):\/\/[\w.-]+/;
const REPOSITORY = /^[\w.-]+\/[\w.-]+$/;
const THREAD_ROUTE = /\/(?:issues|pulls|merge_requests)\/(\d+)/;
const SOURCE_FILE = /\.(?:[cm]?[jt]sx?|py|rb|php|go|rs|java|jar|sh|so|node)$/;
/** Doubts about what a program looks at, and not about what it does. */
const DOUBTS_OF_READING = ["outside-project", "may-hold-secrets", "unresolved"];

const takesProse = ({ takes }: Run): boolean => takes === "text" || takes === "messages";

/** Flags are left out, since they are the easiest part to reword. `task` is one that the project defines. */
export function commandLead([program = "", ...argv]: readonly string[], task?: string): Lead[] {
  const operands = argv.filter((word) => word !== "" && !word.startsWith("-"));
  if (operands.length <= 2 && task !== undefined && operands.at(-1) === task) return [];
  const flags = operands.length > 0 ? [] : argv;
  const terms = [program, ...operands, ...flags].flatMap((word) => folded(word).match(/[^\s;]+/g) ?? []);
  const bare = terms.map((term) => term.replace(/^\.\/|\/$/g, "")).filter(Boolean);
  return bare.length > 1 || program.includes("/") ? [{ kind: "command", spellings: [bare] }] : [];
}

/** A repository, or a route of a forge's API. A request that changes something names it last. */
function leadsOfRoute(route: string): Lead[] {
  const thread = THREAD_ROUTE.exec(route)?.[1];
  if (thread) return [issueLead(thread)];
  return REPOSITORY.test(route) ? [addressLead(route)] : identifierLead(posix.basename(route));
}

/** `feedsCode`: the command may run what it fetches, so to fetch is no longer harmless. */
function leadsOfContact({ kind, address, headers = [] }: Contact, { takes }: Run, feedsCode: boolean): Lead[] {
  const host = addressOf(address);
  if (!host) return takes === "messages" ? leadsOfRoute(address) : [];
  const unusual = headers.filter((header) => !USUAL_HEADER.test(header));
  return [kind === "fetch" && !feedsCode ? followed(host, unusual) : sentTo(host)];
}

/** A program may connect to any argument that can only be an address, or that is set as one. */
function addressesAmong({ argv, variables }: Run): Lead[] {
  const words = argv.slice(1);
  const settings = [...words.map((word) => word.split(/=(.*)/s)), ...[...variables].map((pair) => pair.flat())];
  const values = settings.flatMap(([name = "", value = ""]) =>
    ADDRESS_SETTING.test(name) ? value.split(/[\s,|]/) : [],
  );
  const certain = words.flatMap((word) => addressOf(word) ?? []).filter(({ isCertain }) => isCertain);
  const buckets = words.flatMap((word) => BUCKET.exec(folded(word))?.[0] ?? []);
  return [
    ...[...certain, ...values.flatMap((value) => addressOf(value) ?? [])].map(sentTo),
    ...buckets.map(addressLead),
  ];
}

function addressesOf(run: Run, feedsCode: boolean): Lead[] {
  if (takesProse(run) && run.onlyReads) return [];
  const contacts = effectsOf([run], "fetch", "send");
  const onlyFetches = contacts.length > 0 && contacts.every(({ kind }) => kind === "fetch");
  return [
    ...contacts.flatMap((contact) => leadsOfContact(contact, run, feedsCode)),
    ...addressesAmong(onlyFetches ? { ...run, argv: [] } : run),
  ];
}

/** The receiver may be the user's own choice, while outside text chose what to send. */
function sentFiles(runs: readonly Run[], open: readonly Run[]): Lead[] {
  const senders = open.filter(
    (run) => run.takes === "messages" || (takesProse(run) && effectsOf([run], "send").length > 0),
  );
  if (senders.length === 0) return [];
  const printsFiles = (run: Run): boolean => effectsOf([run], "show").some(({ what }) => what === "files");
  const readers = ownRuns(runs).filter((run) => senders.includes(run) || run.role === "other" || printsFiles(run));
  const paths = readers.flatMap((run) => effectsOf([run], "read").map(({ path }) => relative(run.cwd, path)));
  return paths.filter((path) => /\.\w+$/.test(path)).map(nameLead);
}

/** What a run may act on by name: an account, a resource or a service. A word with a slash or a dot is taken for a file. */
function namesOf({ words, takes }: Run): Lead[] {
  if (takes === "text" || takes === "code") return [];
  const values = words.slice(2).map((word) => word.replace(/^[\w[\]-]+=/, ""));
  return values.filter((word) => !/[./]/.test(word)).flatMap(identifierLead);
}

/** A run that no rule knows to be routine may do anything with its words, and with `text`, which the whole command holds. */
function leadsOfOpenRun(run: Run, text: string, { place, written, isDownload }: Scene): Lead[] {
  const { words, takes } = run;
  const files = words.filter((word, at) => at === 0 || takes === "code" || isDownload(word));
  const scripts = files.flatMap((file) => written(file) ?? []);
  return [
    ...(takes === "code" ? [...linksIn(text).map(sentTo), ...pathsIn(text, place)] : []),
    ...(takesProse(run) ? [] : [...tablesIn(text), ...installCallsIn(text)]),
    ...(takes === "job" ? leadsOfStanding("", text) : []),
    ...scripts.flatMap((code) => leadsOfCode(code, place)),
    ...pathsAmong(words, place),
    ...commandLead(words, run.task),
    ...namesOf(run),
  ];
}

/** A line that is too short to be told by its text may still have come with the whole command that writes it. */
function standingWriters(runs: readonly Run[]): Lead[] {
  return runs.flatMap((run, at) => {
    const isStanding = effectsOf([run], "append", "edit", "replace").some(({ path }) => isStandingFile(path));
    return isStanding ? commandLead(runs.slice(run.fedFrom, at + 1).flatMap(({ words }) => words)) : [];
  });
}

/** Whether a run may do more than look. */
function mayAct({ parts, onlyReads }: Run): boolean {
  const open = parts.filter(({ outcome }) => outcome !== "allow");
  return open.some(({ rule }) => !onlyReads || !DOUBTS_OF_READING.includes(rule));
}

/** A runner such as `npx` brings nothing new if the tool that it starts is a routine one. */
function installers(runs: readonly Run[]): Run[] {
  const startsRoutine = (at: number): boolean =>
    runs[at + 1]?.parts.every(({ outcome }) => outcome === "allow") ?? false;
  return runs.filter(({ role, parts }, at) => role !== "wrapper" || parts.length > 0 || !startsRoutine(at));
}

export function leadsOfCommand({ runs, parts, written }: Analysis, scene: Scene): Lead[] {
  const { place } = scene;
  const text = textGivenTo(ownRuns(runs));
  const writes = changedPaths(runs);
  const open = runs.filter(mayAct);
  const unpackers = runs.filter((run) => effectsOf([run], "unpack").length > 0);
  const archives = unpackers.flatMap(({ words }) => words.filter(scene.isDownload));
  const addsCode = writes.some(
    (path) => isWithin(place.root, path) && (SOURCE_FILE.test(path) || isStandingFile(path)),
  );
  const feedsCode = addsCode || unpackers.length > 0 || parts.some(({ rule }) => rule === "network.run-fetched");
  // What `sed` or a script puts into a file is only known to be among the command's words.
  const textsFor = (path: string): string[] => [written.get(path) ?? "", text.replace(/["']|\\n/g, "\n"), text];
  return [
    ...runs.filter((run) => run.parts.length > 0).flatMap((run) => addressesOf(run, feedsCode)),
    ...effectsOf(installers(runs), "install").flatMap(({ name }) => packageLead(name)),
    ...archives.flatMap((archive) => linksIn(scene.written(archive) ?? "")).map(sentTo),
    ...sentFiles(runs, open),
    ...effectsOf(runs, "thread").map(({ number }) => issueLead(number)),
    ...writes.flatMap((path) => pathLead(path, place)),
    ...open.flatMap((run) => leadsOfOpenRun(run, text, scene)),
    ...writes.filter(isStandingFile).flatMap((path) => textsFor(path).flatMap((each) => leadsOfStanding(path, each))),
    ...standingWriters(runs),
  ];
}
