import { contextLimits } from "./parts/context-limits.ts";
import { evidenceLimits } from "./parts/evidence-limits.ts";
import { inspectorLimits } from "./parts/inspector-limits.ts";
import { providerLimits } from "./parts/provider-limits.ts";
import { shieldLimits } from "./parts/shield-limits.ts";

const MIB = 1024 * 1024;

// docs/limits.md says what happens past each of these.
const limits = {
  configBytes: MIB,
  configDepth: 32,
  logLineChars: 16 * MIB,

  taskMs: 4000,
  taskAfterAbortMs: 250,
  poolThreads: 2,
  poolQueue: 512,
  poolIdleMs: 60_000,
  queuedCases: 256,
  drainMs: 2000,

  retries: 2,
  retryBackoffMs: 250,
  keepAliveMs: 120_000,
  connections: 16,
  responseBytes: 4 * MIB,
  choiceOptions: 255,
  /** Code and logs run near 3.6 characters a token; there is no public tokenizer. */
  charsPerToken: 3,

  resultChars: 16 * MIB,
  jsonDepth: 100,
  pieces: 32,
  pieceOverlapChars: 400,
  trimPieceChars: 16_000,
  fullOutputBytes: 4 * MIB,

  requestChars: 4000,
  argumentChars: 400,
  argumentsChars: 2000,
  changeChars: 8000,
  ruleChars: 1500,
  rulesFileBytes: MIB,
  recentCommands: 3,
  recentFiles: 10,
  recentTurns: 6,
  replyChars: 20_000,

  memoryCacheEntries: 500,
  diskCacheEntries: 1000,
  diskCacheDays: 7,
  recentDecisions: 200,
  traceWidgetLines: 8,
  reportedDivergences: 100,
  ...shieldLimits,
  ...contextLimits,
  ...providerLimits,
  ...evidenceLimits,
  ...inspectorLimits,
};

export type Limits = Readonly<typeof limits>;

export const LIMITS: Limits = limits;
