// The agent's tools
const limits = {
  /** Characters of state in one request of a tool's. A larger state is refused, and a longer file or output is cut and flagged. */
  toolStateChars: 60_000,
  /** Questions or claims in one call. More are refused. */
  toolQuestions: 64,
  /** Characters of a call's questions, goal or claims. More are refused. */
  toolQuestionChars: 24_000,
  /** Requests of one call in flight. The rest wait. */
  toolRequestsAtOnce: 6,
  /** The least time between two updates of a call's progress, since Pi sends the call's arguments with each. Others are dropped. */
  toolProgressMs: 100,
  /** Files in one `jev_ask` call. More are refused. */
  toolFiles: 255,
  /** Files in one `find_code` or `jev_triage` call. The rest are listed as skipped, and the report is incomplete. */
  findFiles: 20_000,
  /** Stretches of files that one search has a decision model rate, picked by their words. The report counts the rest. */
  ratedWindows: 300,
  /** The same with a chat model. */
  chatRatedWindows: 24,
  /** Files that a folder, glob or pattern search may visit. More are refused. */
  toolWalkFiles: 50_000,
  /** A larger file is skipped and listed. */
  toolFileBytes: 2 ** 20,
  /** How long a command, a pattern search or Git may take for a tool. Then the call fails. */
  toolCommandMs: 30_000,
  /** How long a pattern may take on one file. Then the call is refused. */
  toolPatternMs: 500,
  /** Bytes that one call may read to judge or search. More are refused. */
  toolReadBytes: 256 * 2 ** 20,
  /** Characters of source that `read_relevant` returns. Further ranges are named without their text. */
  toolResultChars: 50_000,
  /** Skipped or failed files that a result names. The rest are counted. */
  toolListed: 20,
  /** A larger diff fails `jev_verify`. */
  diffBytes: 32 * 2 ** 20,
  /** Requests over which a large diff is spread. What lies beyond is not shown, and the result says so. */
  diffPieces: 16,
};

export const TOOLS: Readonly<typeof limits> = limits;
