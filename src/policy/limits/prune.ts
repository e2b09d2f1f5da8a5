// Prune
const limits = {
  /** The most that trimming brings back of what Pi cut. The earliest failures come first, and the saved text has the rest. */
  recoveredChars: 8000,
  /** The diagnostics with no word of failure that trimming keeps, earliest first. The agent is told how many more there are. */
  keptDiagnostics: 200,
  /** The lines of rare shape that trimming keeps. Those that differ from the rest in an earlier word come first. */
  keptRareLines: 40,
  /** The rows of tables of numbers that it keeps, earliest first. */
  keptTableRows: 1000,
  /** The start of an output by which source or a report is told from a log. */
  shapeChars: 16_000,
  /** A larger output that is not trimmed keeps its repeats and its colours. */
  tidyChars: 256 * 1024,
  /** The earlier output that is searched for repeats, newest first. What only older output holds is sent again. */
  repeatSourceChars: 256 * 1024,
  /** The same, in entries of the session. */
  repeatSourceEntries: 2000,
  /** The places of one line in earlier output that are tried as the start of a repeat. */
  repeatPlaces: 8,
  /** The outputs in one batch of stubs, largest first. The rest wait for the next batch. */
  batchOutputs: 400,
  /** The outputs of a batch that the classifier is asked about, largest first. Local rules decide the rest. */
  weighedOutputs: 8,
  /** The lines of one edit that are looked for in pruned text. Later lines cannot make it a miss. */
  missLines: 200,
  /** The start of a prompt that is searched for the names of files to keep. */
  namingChars: 100_000,
  /** The misses that make pruning more careful. Past it, the oldest are forgotten. */
  rememberedMisses: 64,
};

export const PRUNE: Readonly<typeof limits> = limits;
