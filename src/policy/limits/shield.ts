// Shield
const limits = {
  /** A larger result is not searched, and a live shield withholds it. */
  resultChars: 16 * 2 ** 20,
  /** The same for a structured result that nests deeper. */
  jsonDepth: 100,
  /** Of a larger copy of Pi's of an output, the first and the last half of this are used. The agent is told where the whole is. */
  fullOutputBytes: 4 * 2 ** 20,
  /** A task that uses custom patterns is stopped after this long. The pattern is named, and nothing is sent or shown. */
  customPatternMs: 1500,
  /** Masked values that are also looked for on their own, away from their names. Past it, the oldest are found by pattern only. */
  knownSecrets: 256,
  /** Values that are learnt from files and from the environment. Further ones are found by pattern only. */
  learntSecrets: 5000,
  /** Folders of a project that are searched for files of secrets, the nearest first. Deeper files are masked by pattern only. */
  secretFolders: 1000,
  /** The values in a larger file of secrets are found by pattern only. */
  secretFileBytes: 256 * 1024,
  /** How long git may take to tell which passwords are committed dummies. Then they all count as secrets. */
  secretSearchMs: 1000,
  /** Different orders in one result that are looked for in the repository's tests. With more, it is no fixture. */
  fixturePassages: 1000,
  /** How long git may take to find them. Then it is no fixture either. */
  fixtureSearchMs: 1000,
  /** Uses of variables in one text that are tried as a secret's place. Later ones are not. */
  secretVariableUses: 500,
  /** Secrets in a result's source whose cut ends are looked for in it. Past it, earlier ones are found only when whole. */
  cutSecrets: 1000,
  /** Masked values held in memory for restoring. Past it, the oldest are found again in their files. */
  heldSecrets: 10_000,
  /** Steps of a command, and words of each, that are searched for a file which a mask might overwrite. Later ones are not. */
  namedFiles: 500,
  /** A larger file is not searched for the value of a placeholder, and a change that needs one from it is refused. */
  restoreFileBytes: 16 * 2 ** 20,
  /** `/jev show` displays this much of a saved output, and names the file for the rest. */
  shownChars: 100_000,
};

export const SHIELD: Readonly<typeof limits> = limits;
