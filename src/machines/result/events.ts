// What the shield and trimming both hear of a result.

import * as v from "valibot";
import { count, event, found, live, toolCall } from "../../events/vocabulary.ts";

const seen = event("result.seen", {
  live,
  ...toolCall,
  /** The call whose script made this one. */
  parentId: v.optional(v.string()),
  external: v.boolean(),
  failedCommand: v.boolean(),
  /** It holds nothing from outside: an edit's confirmation, a bare exit status, or the answers of our own tools. */
  acknowledgement: v.boolean(),
  /** How many results nested in this one the shield flagged as injected. */
  flaggedInside: count,
  /** It is never trimmed: a file's text, or a saved output that the agent went back for. */
  verbatim: v.optional(v.boolean()),
  /** It is what the call asked to see, and not a log: a file, a range, a diff, a search or a listing. */
  asked: v.optional(v.boolean()),
  /** What it repeats of output that is still in the context, and what it holds of colours and redrawn lines. */
  repeatedChars: v.optional(count),
  terminalChars: v.optional(count),
  /** Pi had already cut it. `chars` and `lines` measure what Pi left. */
  cut: v.optional(v.boolean()),
  chars: count,
  lines: count,
});

const scanned = event("scanned", {
  ...found.entries,
  /** Random-looking strings that no pattern claims. */
  suspects: count,
  /** The ids of the local injection checks that matched. */
  injection: v.array(v.string()),
  /** What reads as an order is only shown: by a test or a fixture that git tracks, or by a bug report. */
  quotedIn: v.optional(v.picklist(["fixture", "report"])),
  /** It holds text that is hidden from a person and addressed to an agent. */
  hiddenAddress: v.optional(v.boolean()),
  /** It holds lines of a saved output that is being withheld. */
  quotesWithheld: v.optional(v.boolean()),
  /** The user has released this very text before. */
  released: v.optional(v.boolean()),
  failureClass: v.optional(v.string()),
});

export const RESULT_SEEN: typeof seen = seen;
export const SCANNED: typeof scanned = scanned;
