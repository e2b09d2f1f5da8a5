export const evidenceLimits = {
  /** Changed cases that a what-if lists in its JSON. Past it they are only counted. */
  listedChanges: 10_000,
  /** Rows of one list in a report for people. Past it the report says how many more there are. */
  listedRows: 50,
  /** Characters of a command or prompt in a report. The rest is cut, after redaction. */
  subjectChars: 2000,
  /** Characters of a label's note. A longer one is refused. */
  noteChars: 1000,
  /** Decisions that one `/jev review` offers. The next one offers more. */
  reviewDecisions: 20,
  /** The newest logs that `/jev review` draws from. A decision of an older one can still be labelled by its id. */
  reviewLogs: 200,
  /** Values in one sweep. More are refused. */
  sweepValues: 201,
  /** Bytes of a saved evaluation. A larger file is refused. */
  evaluationBytes: 64 * 1024 * 1024,
  /** Requests that `evaluate` has under way at once. The others wait. */
  evaluationRequests: 4,
};
