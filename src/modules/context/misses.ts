import type { EventOf } from "../../events/events.ts";
import { accessOf, does, editsOf, linesAsked } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Place } from "../../shell/analysis.ts";
import type { Branch } from "./branch.ts";
import { type Cut, type Item, type Output, stringsIn, subjectOf } from "./items.ts";
import { INSISTING_TURNS } from "./repeats.ts";

type Miss = EventOf<"output.missed">;

/** A shorter line, such as a closing brace, is not something that the agent had to have seen. */
const TELLING_CHARS = 8;
/** Spares nearly every call a search through the saved copies. */
const NAMES_A_COPY = /\.txt/;

interface PastMiss {
  live: boolean;
  cut: Cut["kind"];
  how: Miss["how"];
  subject: string;
}

/** After this many pointers that the agent would not follow, it gets no more. */
const REFUSED_POINTERS = 2;

/** The outputs that the agent went back for. What was cut only in shadow teaches nothing to what is live. */
export class PastMisses {
  readonly #all: PastMiss[] = [];

  note({ live, kind }: Cut, how: Miss["how"], { subject }: Output): void {
    if (this.#all.push({ live, cut: kind, how, subject }) > LIMITS.rememberedMisses) this.#all.shift();
  }

  /** The subjects of the stubs that were missed, one for each. */
  missedStubs(live: boolean): string[] {
    return this.#of("stub", live).map(({ subject }) => subject);
  }

  /** Whether the agent needed what trimming took from this very call. Running a command again does not show that. */
  wantsWhole(subject: string, live: boolean): boolean {
    return this.#of("trim", live).some((miss) => miss.subject === subject && miss.how !== "repeat");
  }

  takesPointers(live: boolean): boolean {
    return this.#of("pointer", live).length < REFUSED_POINTERS;
  }

  #of(cut: Cut["kind"], live: boolean): PastMiss[] {
    return this.#all.filter((miss) => miss.cut === cut && (miss.live || !live));
  }
}

function linesToReplace(call: ToolCall): string[] {
  if (!does(call, "change")) return [];
  return editsOf(call)
    .flatMap(({ oldText }) => oldText.split("\n"))
    .map((line) => line.trim())
    .filter((line) => line.length >= TELLING_CHARS)
    .slice(0, LIMITS.missLines);
}

/** The cut output that alone holds a line which this edit replaces. */
function neededByEdit(call: ToolCall, items: readonly Item[]): Item | undefined {
  for (const line of linesToReplace(call)) {
    const holds = (texts: readonly string[] = []): boolean => texts.some((text) => text.includes(line));
    if (items.findLast(({ texts }) => holds(texts))) continue;
    const source = items.findLast(({ cut }) => cut && holds(cut.whole));
    if (source) return source;
  }
  return undefined;
}

/** The cut output that this call fetches again. After a change, the agent would have had to fetch it anyway. */
function repeatedBy(call: ToolCall, { items, turn }: Branch, place: Place): Item | undefined {
  if (accessOf(call) === "write") return undefined;
  const subject = subjectOf(call, place);
  const { first, last } = linesAsked(call);
  for (let at = items.length - 1; at >= 0; at--) {
    const item = items[at] as Item;
    const { output } = item;
    if (output?.file?.changed && (!does(call, "show") || subject === `read ${output.file.path}`)) return undefined;
    const overlaps = !output?.file || (output.file.first <= last && output.file.last >= first);
    if (output?.subject !== subject || !overlaps) continue;
    // A pointer takes nothing out of the context, so only a call that follows at once is a miss.
    const isFollowed = item.cut?.kind === "pointer" && turn - item.turn >= INSISTING_TURNS;
    return item.cut && !isFollowed ? item : undefined;
  }
  return undefined;
}

function soughtBy(call: ToolCall, branch: Branch, place: Place): [Miss["how"], Item | undefined] {
  const { items } = branch;
  if (does(call, "change")) return ["edit", neededByEdit(call, items)];
  const words = stringsIn(call.input).join("\n");
  const isNamed = ({ cut }: Item) => cut?.savedAt && words.includes(cut.savedAt);
  const copied = NAMES_A_COPY.test(words) && items.find(isNamed);
  return copied ? ["saved-copy", copied] : ["repeat", repeatedBy(call, branch, place)];
}

/**
 * Whether a call goes back for something that was cut. The first miss of an output is charged one more request and
 * the output sent afresh. A live cut that is fetched again stops counting as a saving, since its text is back.
 */
export function chargeMiss(call: ToolCall, branch: Branch, pastMisses: PastMisses, place: Place): Miss | undefined {
  const [how, item] = soughtBy(call, branch, place);
  if (!item) return undefined;
  const { meter, size } = branch;
  const cut = item.cut as Cut;
  const tokens = Math.max(0, item.liveTokens + item.shadowTokens);
  const cost = cut.charged ? 0 : meter.contextTokens(size) * meter.rates.read + tokens * meter.rates.write;
  if (!cut.charged && item.output) pastMisses.note(cut, how, item.output);
  item.cut = { ...cut, charged: true };
  const { live, kind } = cut;
  if (live && how !== "edit") item.liveTokens = 0;
  return {
    type: "output.missed",
    live,
    toolCallId: call.toolCallId,
    cut: kind === "stub" ? "stub" : "trim",
    how,
    priced: meter.priced,
    cost: Number(cost.toFixed(6)),
  };
}
