const MIB = 1024 * 1024;

export const contextLimits = {
  /** One line of a Pi session, images included. Past it, the rest of that file is not read, and the report says so. */
  sessionLineChars: 64 * MIB,
  /** The outputs in one batch of stubs, largest first. The rest wait for the next batch. */
  batchOutputs: 400,
  /** The outputs of a batch that the classifier is asked about, largest first. Local rules decide the rest. */
  weighedOutputs: 8,
  /** The lines of one edit that are looked for in pruned text. Later lines cannot make it a miss. */
  missLines: 200,
  /** The findings of each kind that an audit lists. Past it they are only counted. */
  auditFindings: 500,
  /** An audit cuts a command or a path that it shows at this length. */
  auditExcerptChars: 200,
};
