export const shieldLimits = {
  /** A task that uses custom patterns is stopped after this long. The pattern is named, and nothing is sent or shown. */
  customPatternMs: 1500,
  /** Masked values that are also looked for on their own, away from their names. Past it, the oldest are found by pattern only. */
  knownSecrets: 256,
  /** Secrets in a result's source whose cut ends are looked for in it. Past it, earlier ones are found only when whole. */
  cutSecrets: 1000,
  /** Masked values held in memory for restoring. Past it, the oldest are found again in their files. */
  heldSecrets: 10_000,
  /** A larger file is not searched for the value of a placeholder, and a change that needs one from it is refused. */
  restoreFileBytes: 16 * 1024 * 1024,
  /** The most that trimming brings back of what Pi cut. The earliest failures come first, and the saved text has the rest. */
  recoveredChars: 8000,
  /** Masked `!` output and attachments held in memory. Past it, the oldest are masked afresh for each request. */
  maskedMessageChars: 32 * 1024 * 1024,
  /** `/jev show` displays this much of a saved output, and names the file for the rest. */
  shownChars: 100_000,
};
