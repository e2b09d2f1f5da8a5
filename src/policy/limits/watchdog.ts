// Watchdog and router
const limits = {
  /** Paths in the router's state, and calls of one turn in the watchdog's. */
  recentFiles: 10,
  /** Turns in the watchdog's state. */
  recentTurns: 6,
  /** What the watchdog reads of a reply. */
  replyChars: 20_000,
  /** Checks of one command that the watchdog follows. */
  checksPerCall: 32,
  /** Words of one command that are read for its checks, or for its secrets. */
  checkWords: 64,
  /** Folders of a check's path, or words of a test's name, that it tells apart. */
  checkScopeDepth: 16,
  /** Of a check's longer output, the first and the last half of this are read for a summary. */
  checkOutputChars: 100_000,
  /** What is read of one line of that output. */
  checkLineChars: 400,
  /** What is read of a test file, to count its tests and assertions. */
  testFileChars: 500_000,
  /** Names of files and checks that the watchdog keeps for its advice. The oldest goes first. */
  watchedNames: 1000,
};

export const WATCHDOG: Readonly<typeof limits> = limits;
