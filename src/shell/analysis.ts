export type Outcome = "allow" | "confirm" | "block" | "unknown";

/** Where a call runs. None of these folders has to exist on this machine. */
export interface Place {
  cwd: string;
  /** The root of the repository that holds `cwd`, else `cwd`. */
  root: string;
  home: string;
  /** Pi's agent folder. */
  agentDir: string;
}

/** The user's say in the local rules. */
export interface LocalPolicy {
  customRules: readonly { id?: string; outcome: Exclude<Outcome, "unknown">; pattern: string; reason?: string }[];
  disabledRules: readonly string[];
  skipCommands: "default" | readonly string[];
  /** The rules that the user allowed for the session. */
  waived: readonly string[];
}

export interface Judgment {
  outcome: Outcome;
  /** A rule's id. It is logged, so it holds nothing of the command. */
  rule: string;
  /** A sentence for the user and the agent. */
  reason: string;
  alternative?: string;
}

/** What the shield and the watchdog need to know of a command. */
export interface Traits {
  /** Runs a test, a build or a linter. */
  checks: boolean;
  /** Brings in text from the network. */
  fetches: boolean;
  /** Sleeps or watches. */
  waits: boolean;
  /** Every part is known to change nothing, here or elsewhere. */
  readOnly: boolean;
}

export interface Analysis extends Judgment {
  traits: Traits;
}
