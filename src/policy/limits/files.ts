// Files
const limits = {
  /** A larger config or pattern file is an error. */
  configBytes: 2 ** 20,
  /** A config that nests deeper is an error. */
  configDepth: 32,
  /** Faults of a config that are shown. Further ones are left out all the same. */
  configErrors: 10,
  /** A larger file of project rules is skipped, with a notice. */
  rulesFileBytes: 2 ** 20,
  /** A longer line of a log is reported as damage. */
  logLineChars: 16 * 2 ** 20,
  /** Answers on disk. The oldest are deleted at the start of a session. */
  diskCacheEntries: 1000,
  /** An older answer on disk is asked for again. */
  diskCacheDays: 7,
};

export const FILES: Readonly<typeof limits> = limits;
