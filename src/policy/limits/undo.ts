// Undo
const limits = {
  /** Entries of the folders that a call names, or may sweep. The deeper folders have no copy, and a notice says so. */
  undoFiles: 200_000,
  /** Entries of a named folder that is copied whole, committed files too. In a larger one, git has those. */
  undoSmallFolder: 200,
  /** Entries of the ignored folders that a call is not known to touch. The deeper folders have no copy, and a notice says so. */
  undoSpareEntries: 3000,
  /** The part of `modules.undo.maxCaptureMb` that those get, secrets and databases aside. The largest have no copy. */
  undoSpareShareOfBytes: 0.25,
  /** The part of `modules.undo.timeoutMs` that they get. The rest is copied before a later call. */
  undoSpareShareOfTime: 0.1,
  /** Tries at a consistent copy of a database that is being written. Then it has no copy. */
  undoDatabaseTries: 50,
  /** How long `lsof` may take to list open files, on a system with no `/proc`. Then the files that it has listed count. */
  undoOpenFilesMs: 5000,
  /** Commits of one step that are known as the agent's. A branch that alone holds further ones is not removed. */
  undoCommits: 2000,
  /** Commits at stake that are looked into for work of yours. If there are more, all count as yours. */
  ownedCommits: 50,
  /** What a program changes without naming it counts as the agent's if its call ends within this long, unless it is a lone file, as your save would be. After a longer call it may be yours. */
  undoBriefCallMs: 2000,
  /** Forks that a session's work is followed back through. What was done before counts as yours. */
  undoForks: 100,
  /** Unchanged files that one step knows its copies, archives and commits to hold. For further ones, an undo does not check. */
  undoOriginals: 10_000,
  /** Submodules and nested repositories, with the project's own. Further ones have no copy. */
  undoRepositories: 32,
  /** Free space that a capture leaves on the disk. Past it nothing is copied. */
  undoReserveBytes: 256 * 2 ** 20,
  /** Steps in the store. The oldest are deleted. */
  undoSteps: 20_000,
  /** Files whose uncommitted lines are counted. Further ones count only as files. */
  undoWeighedFiles: 200,
  /** Paths or steps in a list. The rest are counted, and `--json` has them all. */
  undoListed: 40,
  /** Files whose diff a preview shows. The rest are only listed. */
  undoDiffFiles: 10,
  /** Files whose hunks `diff` shows, and of one step, whose new content is kept for that. The rest are only counted. */
  reviewedFiles: 200,
  /** Lines of one file in `diff`. Naming the file shows them all. */
  reviewedLines: 200,
  /** A larger file is listed without a diff. */
  undoDiffBytes: 2 ** 20,
  /** Lines of one file's diff. The rest are counted. */
  undoDiffLines: 30,
  /** A longer line of a diff is cut. */
  undoDiffLineChars: 200,
  /** A longer command or prompt is cut in the history. */
  undoTitleChars: 80,
  /** A git command of undo's is killed after this long, and counts as failed. */
  gitMs: 60_000,
  /** So is one that prints more. */
  gitOutputBytes: 256 * 2 ** 20,
};

export const UNDO: Readonly<typeof limits> = limits;
