import * as v from "valibot";
import { TOOLS } from "../../events/modules.ts";
import { falls, grows } from "../strictness.ts";
import { chance, flag, integer, key, milliseconds, range, section, whole } from "./keys.ts";

const tools = section({
  enabled: flag(true, "Offer the agent the tools. Off, their prompt section and hint go too.", { sends: falls }),
  exclude: key(v.array(v.picklist(TOOLS)), [], "Tools not to offer.", { sends: grows }),
  prompt: flag(true, "Add a section to the system prompt that says when to use them."),
  hint: flag(true, "Point to `jev_triage` below a search with many hits."),
  hintHits: whole(20, 1, "The hits from which a search counts as large."),
  misses: section({
    readLines: whole(400, 1, "Reading a file of this many lines whole is a missed chance for `read_relevant`."),
    reads: whole(8, 1, "Reading this many files for one request is one for `jev_ask`."),
    searches: whole(5, 1, "Searching this often for one request is one for `find_code`."),
  }),
  timeoutMs: key(milliseconds, 30_000, "How long to wait for each request of a tool's."),
  budget: section({
    maxRequestsPerSession: whole(2000, 0, "The tools' own requests. A call that could exceed it is refused.", {
      sends: falls,
    }),
    maxUsdPerSession: key(range(0, 1e6), 2, "The tools' own dollars.", { sends: falls }),
    maxTokensPerSession: whole(8_000_000, 0, "The tools' own tokens, input plus output.", { sends: falls }),
  }),
  read: section({ keepAt: chance(0.5, "From this probability, `read_relevant` returns a range.") }),
  find: section({ matchAt: chance(0.7, "From this probability, `find_code` reports a match.") }),
  triage: section({
    shadow: flag(false, "Keep every candidate, and log what would be dropped."),
    keepAt: chance(0.5, "From this probability, `jev_triage` keeps a file."),
    maxKept: key(integer(1, 255), 8, "The most files that it keeps, unless the call asks for another number."),
  }),
  verify: section({
    supportedAt: chance(0.7, "From this probability, a claim is supported."),
    refutedAt: chance(0.3, "At or below this, a claim is refuted, if the whole diff was shown."),
  }),
});

export const TOOL_KEYS: typeof tools = tools;
