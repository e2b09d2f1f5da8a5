import type { Run } from "./effects.ts";

export type Outcome = "allow" | "confirm" | "block" | "unknown";

/** Where a call runs. None of these folders has to exist on this machine. */
export interface Place {
  cwd: string;
  /** The root of the repository that holds `cwd`, else `cwd`. */
  root: string;
  home: string;
  /** Pi's agent folder. */
  agentDir: string;
  /** For a call of the past: its time. A file that has changed since does not show what ran, and is not read. */
  asOf?: number;
  /** Before 1.11, Pi's file tools drop a path's leading `@` and make its Unicode spaces plain ones. */
  tidiesPaths?: boolean;
  /** What Pi runs before each command of its `bash` tool. */
  shellPrefix?: string | undefined;
}

/** The user's say in the local rules. */
export interface LocalPolicy {
  customRules: readonly { id?: string; outcome: Exclude<Outcome, "unknown">; pattern: string; reason?: string }[];
  disabledRules: readonly string[];
  skipCommands: "default" | readonly string[];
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
  /** Prints what may be a stranger's words: a database's rows, a service's log, or the output of a program that is not known. */
  relays: boolean;
  /** Searches files by name or content. */
  searches: boolean;
  /** Sleeps or watches. */
  waits: boolean;
  /** Every part is known to change nothing, here or elsewhere. */
  readOnly: boolean;
  /** No part is a program or code that the rules do not know. */
  isUnderstood: boolean;
}

/** The judgment on one program, or on one path that it touches. */
export interface Part extends Judgment {
  /** The program and its arguments after expansion, or the redirect. `shown` makes them readable. */
  words: readonly string[];
  /** For a part that a rule stops: the path that it is about, or the arguments that the rule does not itself name. */
  target?: string;
  /** For a part of a script: how the command gets there, outermost first. */
  via?: readonly Link[];
}

/** A command, and the script that it runs. */
export interface Link {
  words: readonly string[];
  script: Script;
}

export interface Analysis extends Judgment {
  traits: Traits;
  /** In the order in which they would run. */
  parts: Part[];
  /** The scripts that were read to judge it, each once. */
  scripts: Script[];
  /** What it will do, in order. */
  runs: Run[];
  /** What it leaves in the files that it writes, as far as that is known. */
  written: ReadonlyMap<string, string>;
}

/** Code in a file that a command runs: a whole script, or one task's commands. */
export interface Script {
  /** The absolute path of the file that holds it. */
  file: string;
  /** The task's name, where the file holds several. */
  task?: string;
  text: string;
}

/** The programs' data says which commands fire it, unless the code that follows paths, SQL or pipes does. */
export interface Rule {
  /** Its concern is loss. Any other concern is a matter for a person's judgment. */
  destructive?: true;
  /** Left out, the rule confirms. */
  blocks?: true;
  /** Says how a command runs, not what it does, so any other rule that fires is named first. */
  broad?: true;
  /** The effect of a command that fires it. */
  effect?: "publish";
  reason: string;
  /** A command that does less harm, with capitals for what the reader fills in. */
  alternative?: string;
  /** Patterns for the commands that the alternative can stand in for. Left out, those of its own program. */
  fits?: readonly string[];
  /** Commands that the rule fires on, and look-alikes that no rule fires on. The tests run both. */
  hits: readonly string[];
  misses: readonly string[];
  /** What every file holds in those examples, for a rule that depends on it. */
  given?: string;
}

/** By id. */
export type Pack = Readonly<Record<string, Rule>>;
