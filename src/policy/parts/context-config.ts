import * as v from "valibot";
import { flag, key, section } from "../keys.ts";

export const context = section({
  enabled: flag(true, "Whether old output is pruned from the context."),
  shadow: key(v.boolean(), undefined, "Left out, context pruning follows `prune.shadow`."),
});
