import * as v from "valibot";
import { flag, key, range, section, whole } from "../keys.ts";

export const context = section({
  enabled: flag(true, "Whether old output is pruned from the context."),
  shadow: key(v.boolean(), undefined, "Left out, context pruning follows `prune.shadow`."),
  minContextTokens: whole(40_000, 0, "A smaller context is never pruned."),
  minOutputTokens: whole(50, 1, "An output stays unless its stub frees this much."),
  minFreedTokens: whole(2000, 1, "A batch must free this much."),
  keepTurns: whole(10, 1, "The outputs of this many turns stay, and so do earlier reads of the files read in them."),
  workingTurns: whole(30, 0, "The reads of a file stay for this many turns after it was last changed."),
  paybackRequests: whole(30, 0, "A batch may break a warm cache if it earns that back within this many requests."),
  restTurns: whole(20, 0, "A warm cache is left alone for this many turns after a batch."),
  spareRelevance: key(range(0, 3), 1.5, "From this `relevance` (0 to 2), an old output is spared."),
});
