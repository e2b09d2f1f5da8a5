// Reports and the viewer
const limits = {
  /** One line of a Pi session, images included. Past it, the rest of that file is not read, and the report says so. */
  sessionLineChars: 64 * 2 ** 20,
  /** The findings of each kind that an audit lists. Past it they are only counted. */
  auditFindings: 500,
  /** The sessions that an audit plays at once, each in a thread, where there are as many cores. */
  auditThreads: 4,
  /** An audit cuts a command or a path that it shows at this length. */
  auditExcerptChars: 200,
  /** Divergences that a replay lists. Past it they are only counted. */
  reportedDivergences: 100,
  /** Changed decisions that a what-if lists in its JSON. Past it they are only counted. */
  listedChanges: 10_000,
  /** Rows of one list in a report in the terminal. Past it the report says how many more there are. */
  listedRows: 50,
  /** The same on a page. */
  pageRows: 500,
  /** Distinct secrets in the sessions of one report. Past it, the report shows no commands. */
  reportSecrets: 100_000,
  /** Characters of a command or prompt in a report. The rest is cut, after masking. */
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
  evaluationBytes: 64 * 2 ** 20,
  /** Requests that `evaluate` has under way at once. The others wait. */
  evaluationRequests: 4,
  /** Events that the viewer holds. It shows no later ones, and says so. */
  viewerEvents: 250_000,
  /** Past events that the XState inspector is sent when it connects. Earlier ones are left out. */
  statelyEvents: 2000,
  /** Characters of a command that the viewer shows. The rest is cut, after masking. */
  viewerCommandChars: 4000,
  /** How many logs of a folder the viewer offers, the newest first. It says how many more there are. */
  viewerLogs: 1000,
  /** How many of them it keeps in memory, beside the first. */
  viewerOpenLogs: 4,
  /** Commands that the page may look up in one request. A request for more is refused. */
  viewerLookups: 200,
  /** Connections that the viewer keeps open. Further ones are dropped. */
  viewerConnections: 64,
};

export const REPORTS: Readonly<typeof limits> = limits;
