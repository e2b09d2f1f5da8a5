export const providerLimits = {
  /** Entries of the chain. A longer one is a config error. */
  providers: 16,
  /** Options of a choice put to a chat model, which reports no more log-probabilities. A longer one goes to the next provider. */
  chatOptions: 20,
  /** Questions in flight to a chat model for one request. The rest wait. */
  chatQuestionsAtOnce: 4,

  /** Characters of state in one request of a tool's. A larger state is refused, and a longer file or output is cut and flagged. */
  toolStateChars: 60_000,
  /** Questions or claims in one call. More are refused. */
  toolQuestions: 64,
  /** Characters of a call's questions, goal or claims. More are refused. */
  toolQuestionChars: 24_000,
  /** Requests of one call in flight. The rest wait. */
  toolRequestsAtOnce: 6,
  /** Files in one `jev_ask` or `jev_triage` call. More are refused. */
  toolFiles: 255,
  /** Files in one `find_code` call. The rest are listed as skipped, and the report is incomplete. */
  findFiles: 100,
  /** Files that a folder, glob or pattern search may visit. More are refused. */
  toolWalkFiles: 50_000,
  /** A larger file is skipped and listed. */
  toolFileBytes: 1024 * 1024,
  /** How long a command, a pattern search or Git may take for a tool. Then the call fails. */
  toolCommandMs: 30_000,
  /** How long a pattern may take on one file. Then the call is refused. */
  toolPatternMs: 500,
  /** Bytes that one call may read to judge or search. More are refused. */
  toolReadBytes: 256 * 1024 * 1024,
  /** Characters of source that `read_relevant` returns. Further ranges are named without their text. */
  toolResultChars: 50_000,
  /** Skipped or failed files that a result names. The rest are counted. */
  toolListed: 20,
  /** A larger diff fails `jev_verify`. */
  diffBytes: 32 * 1024 * 1024,
  /** Requests over which a large diff is spread. What lies beyond is not shown, and the result says so. */
  diffPieces: 16,
};
