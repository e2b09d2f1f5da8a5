// Follows a list of processes down a pipeline, to tell whether `kill` is given every process of Pi's runtime.
import type { Invocation } from "./invocation.ts";
import { isUnsure } from "./marks.ts";

/** What the latest list holds: every process, or every one of the runtime. Undefined for any other choice. */
export type Processes = "all" | "runtime" | undefined;

/** A name under which Pi's own process runs, alone or among others. */
const RUNTIME = /(^|[|,])\s*((node|bun)(\.exe)?|nodejs|pi)\s*([|,]|$)/i;
/** These may stand between a list and its use. */
const BYSTANDERS = /^(echo|printf|test|\[|sleep|kill|sudo)$/;

/** Whether a pattern selects by a runtime's bare name, as `node`, `[n]ode` and `node|vite` do. */
function namesRuntime(pattern: string): boolean {
  return RUNTIME.test(pattern.replace(/\\b|[\\[\]()^$]/g, ""));
}

function listedBy({ name, args, stdin, survey: { processes } }: Invocation): Processes {
  if (name === "ps") {
    if (!args.has("-C")) return "all";
    return [...args.values("-C"), ...args.operands].some(namesRuntime) ? "runtime" : undefined;
  }
  if (name === "pgrep" || name === "pidof")
    return args.operands.some(namesRuntime) && !args.has("-P", "--parent") ? "runtime" : undefined;
  if (stdin === undefined) return BYSTANDERS.test(name) ? processes : undefined;
  const searched = /^(grep|rg)$/.test(name) && !args.has("-v", "--invert-match");
  const selected = name === "awk" ? /(?<!!)\/([^/]+)\//.exec(args.operands[0] ?? "")?.slice(1) : undefined;
  const patterns = searched ? [...args.values("-e"), ...args.operands] : selected;
  if (!patterns) return processes;
  return processes && patterns.some(namesRuntime) ? "runtime" : undefined;
}

export function followProcesses(call: Invocation): void {
  const { name, args, survey } = call;
  const isGivenList = name === "kill" && survey.processes === "runtime" && call.argv.some(isUnsure);
  const patterns = name === "pkill" ? args.operands : [];
  const isGivenPattern = patterns.some((word) => word.includes("|") && namesRuntime(word));
  if ((isGivenList || isGivenPattern) && !args.has("-0", "-P")) call.flag("system.kill-agent");
  survey.processes = listedBy(call);
}
