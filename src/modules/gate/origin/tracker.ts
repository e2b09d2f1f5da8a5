import { basename } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { RELEASED_MARK } from "../../../events/marks.ts";
import { accessOf, bashCall, changeOf, commandOf, pathOf } from "../../../host/calls.ts";
import type { ToolCall } from "../../../host/host.ts";
import { readCall } from "../../../host/reading.ts";
import type { OriginKind } from "../../../machines/gate/origin.ts";
import { modeOf } from "../../../policy/config.ts";
import { LIMITS } from "../../../policy/limits.ts";
import { isWithin } from "../../../policy/paths.ts";
import { changedPaths, ownRuns, textGivenTo } from "../../../shell/effects.ts";
import type { SessionEntry } from "../../../store/session-entries.ts";
import { factsOf, fileOf, fullOutputPathOf } from "../../result/facts.ts";
import type { Services } from "../../services.ts";
import type { Handlers, SessionEvent } from "../../stream.ts";
import { type Appearance, History } from "./history.ts";
import type { Lead } from "./lead.ts";
import { leadsOf } from "./leads.ts";
import { projectText } from "./project.ts";
import { callsBehind, type Output } from "./sources.ts";
import { isStandingFile } from "./standing.ts";
import { find } from "./text.ts";

/** An argument of a call that first appeared in external output, or may have. */
export interface Outside {
  kind: OriginKind;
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
    const leads = leadsOf(call, {
      place,
      written: (path) => this.#written.get(basename(path)),
      isDownload: (path) => this.#downloads.has(basename(path)),
    });
    const distinct = [...new Map(leads.map((lead) => [JSON.stringify(lead), lead])).values()];
    let project: string | undefined;
    const isProjects = (terms: readonly string[]): boolean => {
      project ??= projectText(place, pathOf(call, place));
      return find(terms, project) !== undefined;
    };
    const found = new Map<string, Outside>();
    for (const lead of distinct.slice(0, LIMITS.originLeads)) {
      const outside = this.#follow(lead, isProjects);
      // A name within a command that is asked about would only widen what the user allows.
      const isPart =
        outside?.kind === "name" && [...found.keys()].some((each) => each.split(" ").includes(outside.argument));
      if (outside && !isPart && !found.has(outside.argument)) found.set(outside.argument, outside);
      if (found.size >= LIMITS.waivedTargets) break;
    }
    const untraced = distinct.slice(LIMITS.originLeads).flatMap(({ spellings }) => spellings[0] ?? []);
    if (untraced.length === 0) return [...found.values()];
    return [...found.values(), { kind: "text", argument: untraced.join(" "), addsData: false }];
  }

  #follow(lead: Lead, isProjects: (terms: readonly string[]) => boolean): Outside | undefined {
    const history = this.#history;
    const { kind, spellings, additions, parents = [] } = lead;
    const isGiven = (addition: string): boolean => history.firstOutside([addition]) !== undefined;
    if (additions?.every(isGiven)) return undefined;
    const tried = [...spellings, ...parents.map((parent) => [parent])];
    for (const [at, terms] of tried.entries()) {
      const first = history.firstOutside(terms, kind === "package");
      if (!first) continue;
      if (lead.onlyFromProse && first.isField) return undefined;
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
    const text = output.texts.join("\n");
    const about = commandOf(call) ?? (typeof call.input.url === "string" ? call.input.url : JSON.stringify(call.input));
    const isExternal = callsBehind(output).some((each) => this.#bringsExternal(each));
    // The agent's own words come before the output, which may only echo them.
    this.#history.addLocal(commandOf(call) ?? JSON.stringify(call.input).replaceAll("\\n", "\n"));
    const source = { tool: call.tool, about };
    const isRelayed = !isExternal && readCall(call, this.#services.host.place)?.traits.relays === true;
    if ((isExternal || isRelayed) && !this.#history.addExternal(text, source, isRelayed))
      this.#services.warnOnce(FORGETTING);
    if (!isExternal) this.#history.addLocal(text, this.#readsProjectFile(call));
    this.#noteFiles(output, isExternal);
    return true;
  }

  /** A manifest, a workflow or the like that is the project's own, since the agent has not written to it. */
  #readsProjectFile(call: ToolCall): boolean {
    const { place } = this.#services.host;
    const path = accessOf(call) === "write" ? undefined : fileOf(call, place);
    if (path === undefined || this.#written.has(basename(path))) return false;
    return isWithin(place.root, path) && !DEPENDENCY_FOLDER.test(path) && isStandingFile(path);
  }

  #bringsExternal(call: ToolCall): boolean {
    const { place } = this.#services.host;
    if (factsOf({ call, texts: [], isError: false }, "", false, place, []).external) return true;
    if (this.#downloads.size === 0) return false;
    const words = textGivenTo(readCall(call, place)?.runs ?? []).split(/[\s"']+/);
    return words.some((word) => this.#downloads.has(basename(word)));
  }

  #noteFiles({ call, details }: Output, isExternal: boolean): void {
    const { place } = this.#services.host;
    const { runs = [], written } = readCall(call, place) ?? {};
    const paths = changedPaths(runs).filter((path) => !path.startsWith("/dev/"));
    const changed = accessOf(call) === "write" ? pathOf(call, place) : undefined;
    const names = (changed ? [changed] : paths).map((path) => basename(path));
    const given = changed ? changeOf(call) : [textGivenTo(ownRuns(runs)), ...(written?.values() ?? [])].join("\n");
    for (const name of names) {
      const text = `${this.#written.get(name) ?? ""}\n${given}`;
      this.#written.set(name, text.slice(-LIMITS.originFileChars));
    }
    const copy = fullOutputPathOf({ texts: [], details });
    if (isExternal) for (const name of [...names, ...(copy ? [basename(copy)] : [])]) this.#downloads.set(name, true);
  }
}
