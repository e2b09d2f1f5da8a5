// Every limit, with what happens past it. docs/limits.md is generated from these comments.
const MIB = 1024 * 1024;

const files = {
  /** A larger config or pattern file is an error. */
  configBytes: MIB,
  /** A config that nests deeper is an error. */
  configDepth: 32,
  /** Faults of a config that are shown. Further ones are left out all the same. */
  configErrors: 10,
  /** A larger file of project rules is skipped, with a notice. */
  rulesFileBytes: MIB,
  /** A longer line of a log is reported as damage. */
  logLineChars: 16 * MIB,
  /** Answers on disk. The oldest are deleted at the start of a session. */
  diskCacheEntries: 1000,
  /** An older answer on disk is asked for again. */
  diskCacheDays: 7,
};

const runtime = {
  /** A worker's task is killed after this long, not counting a suspend. Nothing is sent, and a live shield tells the agent to read less. */
  taskMs: 4000,
  /** What a task still gets after an abort. Then it is killed. */
  taskAfterAbortMs: 250,
  /** For live work. Further tasks wait. Work in shadow has one thread of its own. */
  poolThreads: 2,
  /** When a task takes longer, the next one starts beside it. */
  poolTurnMs: 250,
  /** Tasks that wait. A further one fails. */
  poolQueue: 512,
  /** The second thread ends after this long without work. */
  poolIdleMs: 60_000,
  /** Cases that wait for one machine. A further one is dropped, with a notice. */
  queuedCases: 256,
  /** What work in shadow gets when a session ends. The rest is logged as unjudged. */
  drainMs: 2000,
  /** Answers in memory. The least recently used go. */
  memoryCacheEntries: 500,
  /** Decisions that `/jev trace` and `/jev explain` reach. Older ones are in the log. */
  recentDecisions: 200,
  /** Decisions in the trace widget. */
  traceWidgetLines: 8,
  /** Decisions that wait for the OTLP receiver. A further one is dropped and counted. */
  otlpQueue: 2048,
  /** Decisions in one OTLP request. The rest go in the next. */
  otlpBatch: 256,
  /** How long a decision waits for others to share its OTLP request. */
  otlpDelayMs: 1000,
  /** One OTLP request of a session, retries included. Then its decisions go back into the queue. */
  otlpTimeoutMs: 2000,
  /** The pause after an OTLP request that failed. */
  otlpRestMs: 30_000,
  /** What the OTLP queue gets when a session ends. The rest is dropped and counted. */
  otlpDrainMs: 1500,
};

const requests = {
  /** Retries after 408, 429 or 5xx, inside the one deadline. */
  retries: 2,
  /** The first wait before a retry, unless the provider names one. It doubles. */
  retryBackoffMs: 250,
  /** An idle connection is closed after this long. */
  keepAliveMs: 120_000,
  /** Requests in flight to one provider, for live work and again for shadow. Further ones wait, which is no outage. */
  connections: 64,
  /** Requests in shadow that are in flight to a provider while a live module asks too. Further ones wait. */
  yieldingConnections: 4,
  /** The part of the budget that is kept for live modules, while one asks. Once the rest is spent, shadow sends nothing. */
  liveReserveShare: 0.5,
  /** The least requests that are so kept. Under a smaller budget, shadow sends nothing. */
  liveReserveRequests: 50,
  /** A larger reply counts as an outage. */
  responseBytes: 4 * MIB,
  /** Options of one choice. Further skills are not offered. */
  choiceOptions: 255,
  /** Characters reckoned to a token. Code and logs run near 3.6, and there is no public tokenizer. */
  charsPerToken: 3,
  /** Requests about one output. An output that needs more is unjudged, and a live shield warns of it. */
  pieces: 32,
  /** What each piece repeats of the one before. */
  pieceOverlapChars: 400,
  /** The size of a piece whose relevance is asked. */
  trimPieceChars: 16_000,
  /** The user's request in a state, and half of what the router gets. The middle of a longer one is cut. */
  requestChars: 4000,
  /** An argument, an earlier command or a reply in a state. The middle of a longer one is cut. */
  argumentChars: 400,
  /** The new text that is held against project rules. The middle of a longer one is cut. */
  changeChars: 8000,
  /** A project rule, or the reply before a prompt. The middle of a longer one is cut. */
  ruleChars: 1500,
  /** Targets of one call that "for the session" covers one by one. Past it, it covers that very call. */
  waivedTargets: 64,
  /** Choices remembered for one project. A further one holds for its own call only, with a notice. */
  rememberedChoices: 500,
  /** Orders from prompts that stand at one time. A further one is not taken, with a notice. */
  standingOrders: 64,
  /** Of a longer prompt, the first and the last half of this are read for orders. */
  orderPromptChars: 100_000,
  /** A longer sentence is not read as an order. */
  orderSentenceChars: 600,
  /** Entries of a folder that are searched for a protected path. Past it, the folder counts as holding one. */
  protectedWalkEntries: 20_000,
  /** Arguments of an unknown program or tool that are tried as protected paths. Past it, the call counts as naming one. */
  protectedArguments: 5000,
  /** Earlier commands in the gate's state. */
  recentCommands: 3,
  /** Paths in the router's state, and calls of one turn in the watchdog's. */
  recentFiles: 10,
  /** Turns in the watchdog's state. */
  recentTurns: 6,
  /** What the watchdog reads of a reply. */
  replyChars: 20_000,
  /** Checks of one command that the watchdog follows. */
  checksPerCall: 32,
  /** Words of one check that it reads. */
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

const results = {
  /** A larger result is not searched, and a live shield withholds it. */
  resultChars: 16 * MIB,
  /** The same for a structured result that nests deeper. */
  jsonDepth: 100,
  /** Of a larger copy of Pi's of an output, the first and the last half of this are used. The agent is told where the whole is. */
  fullOutputBytes: 4 * MIB,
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
  /** Uses of variables in one text that are tried as a secret's place. Later ones are not. */
  secretVariableUses: 500,
  /** Secrets in a result's source whose cut ends are looked for in it. Past it, earlier ones are found only when whole. */
  cutSecrets: 1000,
  /** Masked values held in memory for restoring. Past it, the oldest are found again in their files. */
  heldSecrets: 10_000,
  /** Steps of a command, and words of each, that are searched for a file which a mask might overwrite. Later ones are not. */
  namedFiles: 500,
  /** A larger file is not searched for the value of a placeholder, and a change that needs one from it is refused. */
  restoreFileBytes: 16 * MIB,
  /** The most that trimming brings back of what Pi cut. The earliest failures come first, and the saved text has the rest. */
  recoveredChars: 8000,
  /** The diagnostics with no word of failure that trimming keeps, earliest first. The agent is told how many more there are. */
  keptDiagnostics: 200,
  /** The start of an output by which source or a report is told from a log. */
  shapeChars: 16_000,
  /** A larger output that is not trimmed keeps its repeats and its colours. */
  tidyChars: 256 * 1024,
  /** The earlier output that is searched for repeats, newest first. What only older output holds is sent again. */
  repeatSourceChars: 256 * 1024,
  /** The same, in entries of the session. */
  repeatSourceEntries: 2000,
  /** The places of one line in earlier output that are tried as the start of a repeat. */
  repeatPlaces: 8,
  /** `/jev show` displays this much of a saved output, and names the file for the rest. */
  shownChars: 100_000,
};

const sessions = {
  /** One line of a Pi session, images included. Past it, the rest of that file is not read, and the report says so. */
  sessionLineChars: 64 * MIB,
  /** Characters kept for tracing origin: of external output, and again of local output and of prompts. The oldest go, with a notice if external. */
  originChars: 8 * MIB,
  /** The same, as a number of texts. */
  originTexts: 20_000,
  /** The middle of a longer text is not kept for tracing, with a notice if external. A larger manifest vouches for nothing. */
  originTextChars: MIB,
  /** Arguments and passages of one call that are traced. After external output, a call with more is asked about. */
  originLeads: 5000,
  /** Lines of one text that are tried for the rest of a command. Later ones are not. */
  originLines: 1000,
  /** Files that the agent wrote, and files that it downloaded, whose origin is known. The least recently used go. Also the nested manifests that are read. */
  originFiles: 256,
  /** What is kept of the text that the agent put into one file. The earliest goes. */
  originFileChars: 32_000,
  /** The outputs in one batch of stubs, largest first. The rest wait for the next batch. */
  batchOutputs: 400,
  /** The outputs of a batch that the classifier is asked about, largest first. Local rules decide the rest. */
  weighedOutputs: 8,
  /** The lines of one edit that are looked for in pruned text. Later lines cannot make it a miss. */
  missLines: 200,
  /** The start of a prompt that is searched for the names of files to keep. */
  namingChars: 100_000,
  /** The misses that make pruning more careful. Past it, the oldest are forgotten. */
  rememberedMisses: 64,
  /** The findings of each kind that an audit lists. Past it they are only counted. */
  auditFindings: 500,
  /** An audit cuts a command or a path that it shows at this length. */
  auditExcerptChars: 200,
};

const tools = {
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
  toolFileBytes: MIB,
  /** How long a command, a pattern search or Git may take for a tool. Then the call fails. */
  toolCommandMs: 30_000,
  /** How long a pattern may take on one file. Then the call is refused. */
  toolPatternMs: 500,
  /** Bytes that one call may read to judge or search. More are refused. */
  toolReadBytes: 256 * MIB,
  /** Characters of source that `read_relevant` returns. Further ranges are named without their text. */
  toolResultChars: 50_000,
  /** Skipped or failed files that a result names. The rest are counted. */
  toolListed: 20,
  /** A larger diff fails `jev_verify`. */
  diffBytes: 32 * MIB,
  /** Requests over which a large diff is spread. What lies beyond is not shown, and the result says so. */
  diffPieces: 16,
};

const reports = {
  /** Divergences that a replay lists. Past it they are only counted. */
  reportedDivergences: 100,
  /** Changed cases that a what-if lists in its JSON. Past it they are only counted. */
  listedChanges: 10_000,
  /** Rows of one list in a report for people. Past it the report says how many more there are. */
  listedRows: 50,
  /** Distinct secrets in the sessions of one report. Past it, the report shows no commands. */
  reportSecrets: 100_000,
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
  evaluationBytes: 64 * MIB,
  /** Requests that `evaluate` has under way at once. The others wait. */
  evaluationRequests: 4,
  /** Events that the viewer holds. It shows no later ones, and says so. */
  viewerEvents: 250_000,
  /** Past events that the XState inspector is sent when it connects. Earlier ones are left out. */
  statelyEvents: 2000,
  /** Characters of a command that the viewer shows. The rest is cut, after redaction. */
  viewerCommandChars: 4000,
  /** How many logs of a folder the viewer offers, the newest first. */
  viewerLogs: 200,
  /** How many of them it keeps in memory, beside the first. */
  viewerOpenLogs: 4,
  /** Commands that the page may look up in one request. A request for more is refused. */
  viewerLookups: 200,
  /** Connections that the viewer keeps open. Further ones are dropped. */
  viewerConnections: 64,
};

const undo = {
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
  /** Unchanged files that one step knows its copies, archives and commits to hold. For further ones, an undo does not check. */
  undoOriginals: 10_000,
  /** Submodules and nested repositories, with the project's own. Further ones have no copy. */
  undoRepositories: 32,
  /** Free space that a capture leaves on the disk. Past it nothing is copied. */
  undoReserveBytes: 256 * MIB,
  /** Steps in the store. The oldest are deleted. */
  undoSteps: 20_000,
  /** Files whose uncommitted lines are counted. Further ones count only as files. */
  undoWeighedFiles: 200,
  /** Paths or steps in a list. The rest are counted, and `--json` has them all. */
  undoListed: 40,
  /** Files whose diff a preview shows. The rest are only listed. */
  undoDiffFiles: 10,
  /** A larger file is listed without a diff. */
  undoDiffBytes: MIB,
  /** Lines of one file's diff. The rest are counted. */
  undoDiffLines: 30,
  /** A longer line of a diff is cut. */
  undoDiffLineChars: 200,
  /** A longer command is cut in the history. */
  undoTitleChars: 80,
  /** A git command of undo's is killed after this long, and counts as failed. */
  gitMs: 60_000,
  /** So is one that prints more. */
  gitOutputBytes: 256 * MIB,
};

const limits = { ...files, ...runtime, ...requests, ...results, ...sessions, ...tools, ...reports, ...undo };

export type Limits = Readonly<typeof limits>;

export const LIMITS: Limits = limits;
