import type { Analysis, Judgment, Link, LocalPolicy, Outcome, Part, Place, Rule, Script, Traits } from "./analysis.ts";
import type { Run } from "./effects.ts";
import { PastLimit, SHELL_LIMITS, UNREAD_RULE } from "./limits.ts";
import { native } from "./links.ts";
import { UNSURE } from "./marks.ts";
import { below, classOf } from "./paths.ts";
import type { Processes } from "./processes.ts";
import { type Project, UNREAD } from "./project.ts";
import { adviceFor, RULES } from "./rules/index.ts";
import type { Scope } from "./scope.ts";

const SEVERITY: readonly Outcome[] = ["allow", "unknown", "confirm", "block"];

const DOUBTS = {
  unknown: "No local rule covers it.",
  unparsed: "It is not valid shell syntax.",
  unresolved: "It depends on a value that is not known before it runs.",
  "unseen-code": "It runs code that local rules cannot read.",
  "not-modelled": "Its task file, or one of its flags, is of a kind that local rules do not follow.",
  "may-lose-work": "It replaces or deletes files that may hold uncommitted work.",
  "outside-project": "It works outside the project.",
  "may-hold-secrets": "It reads something that may hold secrets.",
  environment: "It sets a variable that changes what other programs run.",
  "analysis-failed": "The local rules failed on it.",
} as const;

export type Doubt = keyof typeof DOUBTS;

/** Doubts about an effect that is known. */
const FOLLOWED: readonly string[] = ["may-lose-work", "may-hold-secrets", "outside-project"] satisfies Doubt[];

/** Ways in which a program is routine. Only `reads` and `queries` are known to change nothing. */
const ROUTINE = {
  reads: "It only reads.",
  queries: "It only reads, from another machine.",
  downloads: "It only fetches.",
  checks: "It builds or checks the project.",
  works: "It is routine work in the project.",
  rehearses: "It is a dry run.",
} as const;

export type Routine = keyof typeof ROUTINE;

/** The heaviest part names the judgment of a command. */
export function weightOf({ outcome, rule }: Judgment): number {
  const general = rule === "routine" || rule === "unknown" || RULES.get(rule)?.broad;
  return SEVERITY.indexOf(outcome) * 2 + (general ? 0 : 1);
}

export function isStop({ outcome }: Judgment): boolean {
  return outcome === "confirm" || outcome === "block";
}

type Setting = Pick<Run, "isPlain" | "isGuess" | "exitHiddenBy"> & { fedFrom: number | undefined };

function isOpaque({ outcome, rule }: Part): boolean {
  return rule === UNREAD_RULE || (outcome === "unknown" && !FOLLOWED.includes(rule));
}

/** All that has been found out about one command. */
export class Survey {
  readonly place: Place;
  readonly policy: LocalPolicy;
  readonly project: Project;
  readonly parts: Part[] = [];
  readonly traits: Omit<Traits, "isUnderstood"> = {
    checks: false,
    fetches: false,
    relays: false,
    searches: false,
    waits: false,
    readOnly: true,
  };
  readonly runs: Run[] = [];
  readonly scripts: Script[] = [];
  /** The paths read so far, in order. */
  readonly reads: string[] = [];
  /** What the command itself has put into files, in case it goes on to run one. */
  readonly files: Map<string, string> = new Map();
  /** Files that the command has changed in a way that is not known. */
  readonly edited: Set<string> = new Set();
  /** The folders and the git repositories that the command has made. */
  readonly folders: Set<string> = new Set();
  readonly repositories: Set<string> = new Set();
  /** The symbolic links that the command has made, and where each leads. */
  readonly links: Map<string, string> = new Map();
  /** The paths that `mv` has put a loop's file on. */
  readonly landed: Map<string, string> = new Map();
  /** How many paths had been read when the present pipeline began. */
  readsBeforePipe: number = Number.POSITIVE_INFINITY;
  /** Files whose committed version has been printed. Writing that over the file discards its changes. */
  readonly committed: Set<string> = new Set();
  /** Code that `trap` has set to run when the script ends. */
  readonly traps: string[] = [];
  /** Functions that were defined and not yet called, and how to judge each. */
  readonly uncalled: Map<unknown, () => void> = new Map();
  processes: Processes;
  depth: number = 0;
  /** `set -o pipefail` has been seen. */
  hasPipefail: boolean = false;
  /** The walk is in the user's own setup, which may source any file. Nothing that it holds is shown or sent. */
  isInPrefix: boolean = false;
  /** The scripts that the walk is now inside. */
  via: readonly Link[] = [];
  /** What holds of the runs that begin now. */
  #setting: Setting = { isPlain: true, isGuess: false, exitHiddenBy: undefined, fedFrom: undefined };
  readonly #runOf = new Map<readonly string[], Run>();
  #steps = 0;
  #scriptSteps = 0;
  #chars = 0;

  constructor(place: Place, policy: LocalPolicy, project: Project = UNREAD) {
    this.project = project;
    this.place = place;
    this.policy = policy;
  }

  /** The run with these very words. It begins here if it is new. */
  runOf(words: readonly string[], scope: Scope): Run {
    const known = this.#runOf.get(words);
    if (known) return known;
    const { fedFrom = this.runs.length, isPlain, isGuess, exitHiddenBy } = this.#setting;
    const run: Run = {
      words,
      argv: words,
      form: {},
      cwd: native(scope.cwd),
      via: this.via,
      variables: scope.variables,
      input: undefined,
      fedFrom,
      isPlain,
      isGuess,
      exitHiddenBy,
      isElsewhere: scope.foreign,
      role: "other",
      onlyReads: false,
      effects: [],
      parts: [],
    };
    this.runs.push(run);
    this.#runOf.set(words, run);
    return run;
  }

  /** Does `work` with this said of every run that begins in it. */
  within<T>(change: Partial<Setting>, work: () => T): T {
    const outer = this.#setting;
    this.#setting = { ...outer, ...change };
    try {
      return work();
    } finally {
      this.#setting = outer;
    }
  }

  /** Where a path will lead, through the links on disk and those that the command has made by now. */
  realPath(path: string): string {
    const made = [...this.links].findLast(([link]) => below(link, path) !== undefined);
    return this.project.realPath(made ? made[1] + path.slice(made[0].length) : path);
  }

  step(): void {
    const isSpent =
      this.via.length > 0 ? ++this.#scriptSteps > SHELL_LIMITS.scriptSteps : ++this.#steps > SHELL_LIMITS.steps;
    if (isSpent) throw new PastLimit();
  }

  /** Does `work` inside a script. A script past a limit ends there, and the rest of the command is still judged. */
  inScript<T>(script: Script, words: readonly string[], work: () => T): T | undefined {
    const { via, depth } = this;
    const chars = this.#chars;
    const isSame = ({ file, task, text }: Script): boolean =>
      file === script.file && task === script.task && text === script.text;
    // A script that runs itself is being read already.
    const isOpen = (link: Link): boolean => isSame(link.script) && link.words.join() === words.join();
    if (via.some(isOpen)) return void this.unknown(words, "unseen-code");
    try {
      if (via.length >= SHELL_LIMITS.scriptDepth) throw new PastLimit();
      if (!this.scripts.some(isSame)) this.scripts.push(script);
      this.via = [...via, { words, script }];
      return work();
    } catch (error) {
      if (!(error instanceof PastLimit)) throw error;
      this.unread(words, script.file);
      return undefined;
    } finally {
      this.via = via;
      this.depth = depth;
      if (via.length === 0) this.#chars = chars;
    }
  }

  spend(text: string): string {
    this.#chars += text.length + 1;
    if (this.#chars > SHELL_LIMITS.expandedChars) throw new PastLimit();
    return text;
  }

  deeper<T>(work: () => T): T {
    if (++this.depth > SHELL_LIMITS.nesting) throw new PastLimit();
    const result = work();
    this.depth--;
    return result;
  }

  wrote(path: string, text: string): void {
    if (!path.startsWith("/dev/")) this.files.set(path, text);
    this.edited.delete(path);
  }

  routine(words: readonly string[], kind: Routine): void {
    if (kind === "checks") this.traits.checks = true;
    if (kind === "queries" || kind === "downloads") this.traits.fetches = true;
    if (kind !== "reads" && kind !== "queries") this.traits.readOnly = false;
    this.#push({ words, outcome: "allow", rule: "routine", reason: ROUTINE[kind] });
  }

  unknown(words: readonly string[], doubt: Doubt = "unknown"): void {
    this.add(words, { outcome: "unknown", rule: doubt, reason: DOUBTS[doubt] });
  }

  /** What could not be read is asked about. A large program that a build made is as opaque as a binary, and no more. */
  unread(words: readonly string[], file?: string): void {
    const isBuilt = file !== undefined && /\.[cm]?js$/.test(file) && classOf(file, this.place) === "generated";
    if (isBuilt) this.unknown(words, "unseen-code");
    else this.flag(words, UNREAD_RULE, file ?? UNSURE);
  }

  flag(words: readonly string[], id: string, target?: string): void {
    const rule = RULES.get(id) as Rule;
    if (this.policy.disabledRules.includes(id))
      this.add(words, { outcome: "unknown", rule: "disabled", reason: `The rule ${id} is switched off.` });
    else {
      const outcome = rule.blocks ? "block" : "confirm";
      const alternative = adviceFor(rule, words);
      this.add(words, { outcome, rule: id, reason: rule.reason, ...(alternative && { alternative }) }, target);
    }
  }

  add(words: readonly string[], judgment: Judgment, target?: string): void {
    this.traits.readOnly = false;
    this.#push({ words, ...judgment, ...(target && { target }) });
  }

  /** Drops the parts from `first` on that are not to be kept. */
  keepParts(first: number, isKept: (part: Part) => boolean): void {
    this.parts.push(...this.parts.splice(first).filter(isKept));
  }

  #push(part: Part): void {
    this.parts.push(this.via.length > 0 ? { ...part, via: this.via } : part);
  }

  /** Gives each run its parts. One that belongs to no program, such as a doubt about the syntax, is of the whole source. */
  #shareParts(source: string, scope: Scope): void {
    const whole = [source];
    for (const part of this.parts) {
      const run = this.#runOf.get(part.words) ?? this.runOf(part.words.length > 0 ? part.words : whole, scope);
      run.parts.push(part);
      if (isOpaque(part)) run.effects.push({ kind: "unknown", why: part.rule });
    }
  }

  conclude(source: string, scope: Scope): Analysis {
    this.#shareParts(source, scope);
    const { parts, scripts, runs } = this;
    const routine = this.traits.readOnly ? ROUTINE.reads : "It is routine work.";
    const lightest: Judgment = { outcome: "allow", rule: "routine", reason: routine };
    const heaviest = parts.reduce((a, b) => (weightOf(b) > weightOf(a) ? b : a), lightest);
    const { outcome, rule, reason, alternative } = heaviest;
    const judgment = { outcome, rule, reason, ...(alternative && { alternative }) };
    const traits = { ...this.traits, isUnderstood: !parts.some(isOpaque) };
    return { ...judgment, parts, scripts, runs, written: this.files, traits };
  }
}
