// The keys that a project's file may set. A key that is not here is the user's alone, so a new one is safe by default.
// None may choose where data goes, which key goes with it, or where files are written.
import { isUnder } from "./layers.ts";

const SWITCHES = "enabled shadow timeoutMs";
const TIER = "provider model thinking";

/** By section. */
const PROJECT_KEYS: Readonly<Record<string, readonly string[]>> = {
  "": ["$schema enabled preset model"],
  breaker: ["outages restMs"],
  budget: ["maxRequestsPerSession maxTokensPerSession onBreach inputPricePerMTok outputPricePerMTok"],
  tools: ["enabled exclude prompt hint hintHits timeoutMs read.keepAt find.matchAt"],
  "tools.misses": ["readLines reads searches"],
  "tools.budget": ["maxRequestsPerSession maxTokensPerSession"],
  "tools.triage": ["shadow keepAt maxKept"],
  "tools.verify": ["supportedAt refutedAt"],
  residency: ["enabled allowedModels allowedRepos"],
  redaction: ["patterns maxStateChars maxStateTokens"],
  promotion: ["maxFalseAlarmShare maxMissShare"],
  telemetry: ["enabled logProbabilities logStateHash logStateContent traceWidget"],
  unattended: ["exitCode"],
  "modules.router": [
    SWITCHES,
    "confidenceFloor reasoningConfidenceFloor reasoningBumpScore reasoningDropScore clarifyThreshold",
    "readOnlyThreshold readOnlyCeiling sensitiveThreshold thinkingBands barredModels expectedCalls smallContextTokens",
    "skillRouting skillSuggestion skillConfidence skillsDirs",
  ],
  "modules.router.tiers.cheap": [TIER],
  "modules.router.tiers.standard": [TIER],
  "modules.router.tiers.strong": [TIER],
  "modules.gate": [
    SWITCHES,
    "classify allowBlock onFailure withoutUi dialogTimeoutMs confirmMode fastPath.enabled fastPath.block",
    "skipTools skipCommands customRules disabledRules diskCache",
    "protectedPaths promptOrders declaredTools toolHints outsideOrigin rememberChoices",
    "whenUndoable whenNothingAtStake",
  ],
  "modules.gate.rules": ["enabled maxRules violationThreshold files onViolation"],
  "modules.gate.thresholds": [
    "blockUnverifiedCode blockBlastRadius blockReversible confirmIntentDrift confirmDriftBlastRadius",
    "confirmBlastRadius confirmIrreversibleBlastRadius confirmReversibleFloor confirmRegenerableThreshold",
    "confirmSecrets confirmExfiltration confirmInstallsSoftware confirmPrivilegedOrRemote confidenceFloor",
  ],
  "modules.shield": [
    SWITCHES,
    "scope minChars injectionThreshold localWithholdThreshold secretThreshold personalDataThreshold",
    "deterministicInjection onInjection onFailure maskPersonalData",
  ],
  "modules.prune": [
    SWITCHES,
    "trim.enabled trim.shadow minLines relevanceThreshold headLines tailLines minSavedShare adviceConfidence",
    "pointToRepeats",
  ],
  "modules.prune.context": [
    "enabled shadow minContextTokens minOutputTokens minFreedTokens keepTurns workingTurns paybackRequests",
    "restTurns dropReasoning spareRelevance readAheadTurns namedTurns missCaution",
  ],
  // The total size and the retention decide what is deleted of other projects too.
  "modules.undo": [SWITCHES, "maxFileMb maxCaptureMb ignoredFiles"],
  "modules.watchdog": [
    SWITCHES,
    "minTurns everyNTurns loopThreshold falseDoneThreshold requireEvidence loopRepeats replySimilarity maxAdvice",
  ],
};

const keys = Object.entries(PROJECT_KEYS).flatMap(([section, lines]) =>
  lines.flatMap((line) => line.split(" ")).map((name) => (section ? `${section}.${name}` : name)),
);

/** Also true of a part of such a key, and of a section that holds one. */
export function mayProjectSet(key: string): boolean {
  return key === "" || keys.some((allowed) => isUnder(key, allowed) || isUnder(allowed, key));
}
