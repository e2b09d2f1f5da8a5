import type { Questions } from "../events/answers.ts";
import type { Found } from "../events/events.ts";
import { LIMITS } from "../policy/limits.ts";
import { clip, type Range } from "./pieces.ts";
import { type RedactionSpec, Redactor } from "./redact/redactor.ts";
import { mapStrings, stringsOf } from "./strings.ts";

export type State = Record<string, unknown>;

/** What is asked about, and how it may be fitted into requests. */
export interface Subject {
  state: State;
  /** For the fields that may be cut, the most characters of each string in them. Any other field goes whole or not at all. */
  clips: Record<string, number>;
  /** One request for each range of this field. `known` are further values to mask. */
  split?: { field: string; ranges: Range[]; known?: string[] };
}

export interface BatchInput extends Subject {
  questions: Questions;
  model: string;
  maxChars: number;
  spec: RedactionSpec;
}

export interface Batch {
  /** The serialised requests. Empty when the subject cannot be sent whole. */
  bodies: string[];
  redacted: Found;
}

const SHORTEST_CLIP = 40;

/** Halves what may be cut until the state fits. */
function fit(state: State, clips: Subject["clips"], maxChars: number): State | undefined {
  const longest = Math.max(SHORTEST_CLIP, ...Object.values(clips));
  for (let most = longest; most >= SHORTEST_CLIP; most = Math.floor(most / 2)) {
    const fields = Object.entries(state).map(([field, value]) => {
      const size = field in clips ? Math.min(clips[field] as number, most) : Infinity;
      // One lone surrogate, as a cut through an emoji leaves, fails a whole request.
      return [field, mapStrings(value, (text) => clip(text, size).toWellFormed())];
    });
    const fitted = Object.fromEntries(fields);
    if (stringsOf(fitted).join("").length <= maxChars) return fitted;
  }
  return undefined;
}

/** Merges, redacts, sizes and serialises the requests about one subject. Redaction comes before any cut. */
export function batch({ state, clips, split, questions, model, maxChars, spec }: BatchInput): Batch {
  const redactor = new Redactor(spec, "outgoing", split?.known);
  const shared = redactor.value({ ...state, ...(split && { [split.field]: "" }) });
  let pieces = [shared];
  if (split) {
    const text = String(state[split.field]);
    pieces = split.ranges.map(([start, to], index, { length }) => {
      // The overlap keeps a sentence that crosses a border readable on one side of it.
      const from = Math.max(0, start - LIMITS.pieceOverlapChars);
      const part = length > 1 && { part: `${index + 1} of ${length}` };
      return { ...shared, [split.field]: redactor.text(text, { from, to }), ...part };
    });
  }
  // A question can quote the user's own text, as a skill's description does.
  const asked = mapStrings(questions, (text, key) =>
    key === undefined || key === "type" ? text : redactor.text(text).toWellFormed(),
  );
  const states = pieces.map((piece) => fit(piece, clips, maxChars)).filter((piece) => piece !== undefined);
  const whole = states.length === pieces.length ? states : [];
  const bodies = whole.map((each) => JSON.stringify({ model, state: each, questions: asked }));
  return { bodies, redacted: redactor.found };
}
