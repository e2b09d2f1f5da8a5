// Watchdog and router
const limits = {
  /** Paths in the router's state, and calls of one turn in the watchdog's. */
  recentFiles: 10,
  /** Turns in the watchdog's state. */
  recentTurns: 6,
  /** What the watchdog reads of a reply. */
  replyChars: 20_000,
  /** Checks of one command that the watchdog follows, and failures that it keeps. */
  checksPerCall: 32,
  /** Folders of a check's path, or words of a test's name, that it tells apart. */
  checkScopeDepth: 16,
  /** Of a check's longer output, the first and the last half of this are read for a summary. */
  checkOutputChars: 100_000,
  /** What is read of one line of that output. */
  checkLineChars: 400,
  /** What is read of a test file, to count its tests and assertions. */
  testFileChars: 500_000,
  /** Files of one call whose writing or deletion it follows. After more, it takes any file to have changed. */
  actsPerCall: 50,
  /** Changes to one file, or versions of the source, that it can see taken back. */
  watchedChanges: 20,
  /** Lines that it remembers the agent to have read. Past it, they all count as new again. */
  watchedLines: 50_000,
  /** A final reply in its state. The middle of a longer one is cut. */
  claimChars: 6000,
  /** Files, checks and actions that the watchdog keeps track of. The oldest goes first. */
  watchedNames: 1000,
};

export const WATCHDOG: Readonly<typeof limits> = limits;
