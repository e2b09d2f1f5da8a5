// Providers and requests
const limits = {
  /** Entries of the chain. A longer one is a config error. */
  providers: 16,
  /** Options of a choice put to a chat model, which reports no more log-probabilities. A longer one goes to the next provider. */
  chatOptions: 20,
  /** Questions in flight to a chat model for one request. The rest wait. */
  chatQuestionsAtOnce: 4,
  /** What a chat model of Pi's may write beside its answers. A reply that is cut off is a failure. */
  chatReplyTokens: 200,
  /** What it may write for each answer. */
  chatAnswerTokens: 50,
  /** What one that always thinks may write on top. */
  chatThinkingTokens: 4000,
  /** How long one is taken to need, if no exam has measured it. */
  chatAnswerMs: 4000,
  /** A module's default deadline is at least this many times what the slowest provider needs. */
  deadlineFactor: 4,
  /** It is never longer than this. */
  longestDeadlineMs: 45_000,
  /** An example in the exam that takes longer counts as wrong. */
  examCaseMs: 20_000,
  /** Wrong answers that a model may give for one use. At the next it has failed, and that part of the exam ends. */
  examMistakes: 1,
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
  responseBytes: 4 * 2 ** 20,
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
  /** Messages of the user's before the latest that the gate's state has. Earlier ones are left out. */
  earlierMessages: 5,
  /** Each of them, and a question of the agent's. The middle of a longer one is cut. */
  messageChars: 1200,
  /** A message of the user's that is no longer is taken for an answer, and the agent's question goes with it. */
  answerChars: 120,
  /** A call's effects in the gate's state. The rest are counted. */
  stateEffects: 20,
  /** An argument, an earlier command or a reply in a state. The middle of a longer one is cut. */
  argumentChars: 400,
  /** The new text that is held against project rules. The middle of a longer one is cut. */
  changeChars: 8000,
  /** A project rule, or the reply before a prompt. The middle of a longer one is cut. */
  ruleChars: 1500,
  /** Earlier commands in the gate's state. */
  recentCommands: 3,
};

export const REQUESTS: Readonly<typeof limits> = limits;
