import * as v from "valibot";
import { falls, rises } from "../strictness.ts";
import { chance, flag, integer, key, range, section, switches, whole } from "./keys.ts";

const KEEP_TURNS = 4;
const READ_TURNS = 15;
/** For a key that chooses the old outputs, and for one that chooses what is cut from a new one. */
const PICKS = { unseenBy: ["context"] };
const CUTS = { unseenBy: ["prune", "context"] };

/** Whoever lowers `keepTurns` wants files to go sooner too. */
export function readTurnsOf({ keepTurns, readTurns }: { keepTurns: number; readTurns?: number | undefined }): number {
  return readTurns ?? (keepTurns < KEEP_TURNS ? keepTurns : READ_TURNS);
}

const context = section({
  enabled: flag(true, "Whether old output is pruned from the context.", { runs: rises, sends: falls }),
  shadow: key(v.boolean(), undefined, "Left out, context pruning follows `prune.shadow`.", { runs: falls }),
  minContextTokens: whole(40_000, 0, "A smaller context is never pruned."),
  minOutputTokens: whole(50, 1, "An output stays unless its stub frees this much.", PICKS),
  minFreedTokens: whole(2000, 1, "A batch must free this much."),
  keepTurns: whole(
    KEEP_TURNS,
    1,
    "The outputs of this many turns stay, and so do earlier reads of the files read in them.",
    PICKS,
  ),
  readTurns: key(
    integer(0, 1_000_000),
    undefined,
    `A file's text stays this many turns after it was last read. Left out, ${READ_TURNS}, or a \`keepTurns\` that you have lowered.`,
    PICKS,
  ),
  workingTurns: whole(2, 0, "The reads of a file stay for this many turns after it was last changed.", PICKS),
  readAheadTurns: whole(
    30,
    0,
    "While the agent changes files, those that it read for the same request stay this long.",
    PICKS,
  ),
  namedTurns: whole(
    60,
    0,
    "A file that your last two messages name stays this many turns, or until it is changed.",
    PICKS,
  ),
  missCaution: key(
    range(0, 10),
    0.2,
    "Each stub that the agent goes back for keeps output longer, by this share.",
    PICKS,
  ),
  paybackRequests: whole(14, 0, "A batch may break a warm cache if it earns that back within this many requests."),
  restTurns: whole(20, 0, "A warm cache is left alone for this many turns after a batch."),
  dropReasoning: flag(false, "Prune even where the provider then drops the model's earlier reasoning.", PICKS),
  spareRelevance: key(range(0, 3), 1.5, "From this `relevance` (0 to 2), an old output is spared."),
});

const prune = section({
  ...switches("PRUNE", 3000),
  trim: section({
    enabled: flag(true, "Whether long output is trimmed as it arrives.", { runs: rises, sends: falls }),
    shadow: key(v.boolean(), undefined, "Left out, trimming follows `prune.shadow`.", { runs: falls }),
  }),
  minLines: whole(150, 1, "Shorter output is never trimmed.", { sends: rises }),
  relevanceThreshold: key(range(0, 2), 0.6, "A piece of output is trimmed below this `relevance` (0 to 2)."),
  headLines: whole(20, 0, "Lines always kept from the start.", CUTS),
  tailLines: whole(40, 0, "Lines always kept from the end.", CUTS),
  pointToRepeats: flag(
    true,
    "Replace lines that are still in the context, word for word, with a pointer to them.",
    CUTS,
  ),
  minSavedShare: chance(0.2, "Output stays whole unless trimming removes this share of it."),
  adviceConfidence: chance(0.5, "The confidence in `failure_type` that advice needs."),
  context,
});

export const PRUNE: typeof prune = prune;
