// Runtime
const limits = {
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
  /** Decisions that wait for one machine. A further one is dropped, with a notice. */
  queuedCases: 256,
  /** During a turn, work in shadow starts this much later, so that it falls into the model's thinking. */
  deferMs: 100,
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

export const RUNTIME: Readonly<typeof limits> = limits;
