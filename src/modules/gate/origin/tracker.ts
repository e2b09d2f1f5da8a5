import { basename } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { RELEASED_MARK } from "../../../events/marks.ts";
import { accessOf, bashCall, changeOf, commandOf, pathOf } from "../../../host/calls.ts";
import type { ToolCall } from "../../../host/host.ts";
import { readCall } from "../../../host/reading.ts";
import { modeOf } from "../../../policy/config.ts";
import { LIMITS } from "../../../policy/limits.ts";
import { isWithin } from "../../../policy/paths.ts";
import { changedPaths, ownRuns, textGivenTo } from "../../../shell/effects.ts";
import type { SessionEntry } from "../../../store/session-entries.ts";
import { factsOf, fileOf, fullOutputPathOf } from "../../result/facts.ts";
import type { Services } from "../../services.ts";
import type { Handlers, SessionEvent } from "../../stream.ts";
import { type Argument, folded } from "./argument.ts";
import { argumentsOfCall } from "./calls.ts";
import { isStandingFile } from "./contents.ts";
import { type Appearance, find, History } from "./history.ts";
import { callsBehind, type Output, projectText } from "./sources.ts";

/** An argument of a call that first appeared in external output, or may have. */
export interface Outside {
  kind: Argument["kind"];
  argument: string;
  /** The call only follows a link, and adds data to it. */
  addsData: boolean;
  /** Missing for the arguments of a call that has too many to trace. */
  first?: Appearance;
}

type Needs = Pick<Services, "host" | "engine" | "scheduler" | "warnOnce">;

const DEPENDENCY_FOLDER = /[\\/](?:node_modules|vendor|site-packages)[\\/]/;
const FORGETTING =
  "this session has read more external output than the gate can keep. It no longer knows where all of it came from.";

/** To ask about a name within a command that is asked about would only widen what the user allows. */
function covers({ argument }: Outside, other: Outside): boolean {
  return argument === other.argument || (other.kind === "name" && argument.split(" ").includes(other.argument));
}

/** Knows where each text of a session came from, and traces a call's arguments back. The texts stay in memory. */
export class OriginTracker {
  readonly #services: Needs;
  #history = new History();
  /** Outputs wait here, so that no hook pays for sorting them into local and external. */
  #unsorted: Output[] = [];
  readonly #written = new LRUCache<string, string>({ max: LIMITS.originFiles });
  /** Files that hold external text. Reading one does not make it local. */
  readonly #downloads = new LRUCache<string, true>({ max: LIMITS.originFiles });
  #isSorting = false;

  readonly handlers: Handlers = {
    // Every branch counts, since the summary of one can carry its text into another.
    "session.opened": ({ entries }) => this.restore(entries),
    prompt: ({ text }) => this.notePrompt(text),
    "other-message": ({ message }) => this.noteMessage(message),
  };

  constructor(services: Needs) {
    this.#services = services;
  }

  notePrompt(text: string): void {
    this.#history.addPrompt(text);
  }

  /** It is noted with the gate off too, since the gate can be switched on at any time. */
  noteOutput(output: Output): void {
    this.#unsorted.push(output);
    if (this.#unsorted.length > LIMITS.originTexts) this.#sortNext();
    if (this.#isSorting || modeOf(this.#services.engine.config, "gate") === "off") return;
    this.#isSorting = true;
    this.#services.scheduler.later(async () => {
      try {
        while (this.#sortNext()) await nextTurn();
      } finally {
        this.#isSorting = false;
      }
    });
  }

  noteMessage({ texts, seenByModel, isCommand }: Extract<SessionEvent, { type: "other-message" }>["message"]): void {
    const [first = "", output = ""] = texts;
    if (isCommand && seenByModel) {
      // The user's own `!` command vouches as a prompt does. What it fetched does not.
      this.notePrompt(first);
      this.noteOutput({ call: bashCall(first), texts: [output] });
    }
    // The session has only a notice in place of a withheld output. Its text comes later, if the user releases it.
    const id = !isCommand && RELEASED_MARK.exec(first)?.[1];
    if (id) this.noteOutput({ call: { toolCallId: id, tool: "a withheld result", input: { id } }, texts });
  }

  /** Starts again from a session's entries. Pi keeps them through a compaction, and copies them into a fork. */
  restore(entries: readonly SessionEntry[]): void {
    this.#history = new History();
    this.#unsorted = [];
    this.#written.clear();
    this.#downloads.clear();
    const calls = new Map<string, ToolCall>();
    for (const entry of entries) {
      if (entry.kind === "user") this.notePrompt(entry.texts.join("\n"));
      if (entry.kind === "assistant") for (const call of entry.calls) calls.set(call.toolCallId, call);
      if (entry.kind === "other-message") this.noteMessage(entry);
      if (entry.kind !== "result") continue;
      const { toolCallId, tool } = entry;
      this.noteOutput({ ...entry, call: calls.get(toolCallId) ?? { toolCallId, tool, input: {} } });
    }
  }

  /** The arguments of a call that came from outside, and that neither the user nor the project has named. */
  trace(call: ToolCall): Outside[] {
    while (this.#sortNext());
    if (!this.#history.hasExternal) return [];
    const { place } = this.#services.host;
    const all = argumentsOfCall(call, {
      place,
      written: (path) => this.#written.get(basename(path)),
      isDownload: (path) => this.#downloads.has(basename(path)),
    });
    const byContent = new Map(all.map((each) => [JSON.stringify(each), each]));
    const distinct = [...byContent.values()];
    let project: string | undefined;
    const isProjects = (terms: readonly string[]): boolean => {
      project ??= folded(projectText(place, pathOf(call, place)));
      return find(terms, project) !== undefined;
    };
    const found: Outside[] = [];
    for (const argument of distinct.slice(0, LIMITS.originArguments)) {
      const outside = this.#follow(argument, isProjects);
      if (outside && !found.some((other) => covers(other, outside))) found.push(outside);
      if (found.length >= LIMITS.waivedTargets) break;
    }
    const untraced = distinct.slice(LIMITS.originArguments).flatMap(({ spellings }) => spellings[0] ?? []);
    if (untraced.length > 0) found.push({ kind: "text", argument: untraced.join(" "), addsData: false });
    return found;
  }

  #follow(argument: Argument, isProjects: (terms: readonly string[]) => boolean): Outside | undefined {
    const history = this.#history;
    const { kind, spellings, additions, parents = [], onlyFromProse } = argument;
    const isGiven = (addition: string): boolean => history.firstOutside([addition]) !== undefined;
    if (additions?.every(isGiven)) return undefined;
    const tried = [...spellings, ...parents.map((parent) => [parent])];
    for (const [at, terms] of tried.entries()) {
      const first = history.firstOutside(terms, kind === "package");
      if (!first) continue;
      if (onlyFromProse && first.isField) return undefined;
      // The user or the project vouches by naming the same address or a more exact one. Its bare host is not enough.
      const isInside = (each: string[]): boolean => history.isKnownInside(each, first.order) || isProjects(each);
      if (tried.slice(0, Math.max(at + 1, spellings.length)).some(isInside)) return undefined;
      return { kind, argument: terms.join(" "), addsData: additions !== undefined, first };
    }
    return undefined;
  }

  /** False when none was waiting. */
  #sortNext(): boolean {
    const output = this.#unsorted.shift();
    if (!output) return false;
    const { call } = output;
    const { place } = this.#services.host;
    const reading = readCall(call, place);
    const text = output.texts.join("\n");
    const command = commandOf(call);
    const input = JSON.stringify(call.input);
    const isExternal = callsBehind(output).some((each) => this.#bringsExternal(each));
    // The agent's own words come before the output, which may only echo them.
    this.#history.addLocal(command ?? input.replaceAll("\\n", "\n"));
    if (isExternal || reading?.traits.relays) {
      const about = command ?? (typeof call.input.url === "string" ? call.input.url : input);
      const isWhole = this.#history.addExternal(text, { tool: call.tool, about }, !isExternal);
      if (!isWhole) this.#services.warnOnce(FORGETTING);
    }
    if (!isExternal) this.#history.addLocal(text, this.#readsProjectFile(call));

    const { runs = [], written = [] } = reading ?? {};
    const edited = accessOf(call) === "write" && pathOf(call, place);
    const files = edited ? [edited] : changedPaths(runs).filter((path) => !path.startsWith("/dev/"));
    const given = edited ? [changeOf(call)] : [textGivenTo(ownRuns(runs)), ...written.values()];
    for (const file of files) {
      const all = [this.#written.get(basename(file)), ...given].join("\n");
      this.#written.set(basename(file), all.slice(-LIMITS.originFileChars));
    }
    const copy = fullOutputPathOf({ texts: [], details: output.details });
    if (isExternal) for (const file of files.concat(copy ?? [])) this.#downloads.set(basename(file), true);
    return true;
  }

  /** A manifest, a workflow or the like that is the project's own, since the agent has not written to it. */
  #readsProjectFile(call: ToolCall): boolean {
    const { place } = this.#services.host;
    const path = accessOf(call) !== "write" && fileOf(call, place);
    if (!path || this.#written.has(basename(path))) return false;
    return isWithin(place.root, path) && !DEPENDENCY_FOLDER.test(path) && isStandingFile(path);
  }

  #bringsExternal(call: ToolCall): boolean {
    const { place } = this.#services.host;
    if (factsOf({ call, texts: [], isError: false }, "", false, place, []).external) return true;
    const words = textGivenTo(readCall(call, place)?.runs ?? []).split(/[\s"']+/);
    return words.some((word) => this.#downloads.has(basename(word)));
  }
}
