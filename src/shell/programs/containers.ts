// Commands that run in a container or on another machine, where no path is the project's.
import type { Invocation, Readers } from "../invocation.ts";
import { captured, derived, FETCHED, SECRET } from "../marks.ts";
import { below } from "../paths.ts";
import { foreignScope } from "../scope.ts";
import { judgeSql } from "./databases.ts";

function runThere(call: Invocation, words: readonly string[]): string {
  call.mayChange();
  return call.run(words[0] === "--" ? words.slice(1) : words, foreignScope());
}

function remoteShell(call: Invocation, code: string | undefined): string {
  call.flag("network.remote-shell");
  call.survey.traits.fetches = true;
  if (call.stdin?.includes(SECRET)) call.flag("secrets.upload");
  if (code) call.script(code, foreignScope(), call.stdin);
  else if (call.stdin) call.script(call.stdin, foreignScope());
  return derived(FETCHED);
}

function dockerRun(call: Invocation, own: number): string {
  const args = call.leading(own + 1);
  const { home } = call.place;
  const volumes = captured(args.values("-v", "--volume"), /^([^:]*)/);
  const mounts = captured(args.values("--mount"), /(?:source|src)=([^,]*)/)
    .concat(volumes)
    .map((source) => (source === "~" ? home : source))
    .filter((source) => /^[/.]/.test(source));
  const reaches = (source: string): boolean =>
    source.endsWith("docker.sock") ||
    below(call.resolve(source), home) !== undefined ||
    call.classOf(source) === "credentials";
  if (args.has("--privileged") || mounts.some(reaches)) call.flag("containers.host-access");
  const words = [...args.values("--entrypoint"), ...args.operands.slice(own + 1)];
  if (words.length > 0) runThere(call, words);
  return call.unknown("unseen-code");
}

export const CONTAINERS: Readers = {
  docker: (call) => {
    const own = /^(compose|container)$/.test(call.verb) ? 2 : 1;
    const verb = call.args.operands[own - 1];
    const remote = call.leading().has("-H", "--host", "--context", "-c");
    if (verb === "run" || verb === "create") return dockerRun(call, own);
    if (verb !== "exec") return remote ? call.unknown("outside-project") : undefined;
    if (remote) call.flag("network.remote-shell");
    return runThere(call, call.commandAfter(own).slice(1));
  },
  kubectl: (call) => {
    const [verb = "", ...rest] = call.args.operands;
    if (!/^(exec|debug|run|rsh|attach)$/.test(verb)) return undefined;
    const words = call.argv.includes("--") ? call.afterDashes : rest.slice(1);
    remoteShell(call, "");
    return words.length > 0 ? runThere(call, words) : call.output;
  },
  "ssh autossh mosh": (call) => {
    if (call.args.has("-V", "-G") && call.args.operands.length < 2) return call.routine("rehearses");
    // Flags may follow the host too, up to the command's first word.
    return remoteShell(call, call.commandAfter(1).join(" "));
  },
  "gcloud fly vagrant": (call) => {
    if (!call.args.operands.slice(0, 3).includes("ssh")) return undefined;
    const [code = call.afterDashes.join(" ")] = call.args.values("--command", "-C", "-c");
    return remoteShell(call, code);
  },
  heroku: (call) => {
    const [verb, ...rest] = call.args.operands;
    if (verb === "pg:psql" || verb === "psql")
      return judgeSql(call, call.args.values("-c", "--command")[0] ?? call.codeIn());
    return verb === "run" ? remoteShell(call, rest.join(" ")) : undefined;
  },
  adb: (call) => {
    const [verb, ...command] = call.leading(2).operands;
    if (verb !== "shell" && verb !== "exec-out") return undefined;
    call.unknown();
    return call.script(command.join(" ") || call.codeIn(), foreignScope()).output;
  },
  "lxc incus multipass": (call) =>
    call.verb === "exec" ? runThere(call, call.commandAfter(2)) + call.unknown() : undefined,
  ansible: (call) => {
    const [module = "command"] = call.args.values("-m", "--module-name");
    if (/(shell|command|raw)$/.test(module)) return remoteShell(call, call.args.values("-a", "--args")[0]);
    return /(ping|setup)$/.test(module) ? call.unknown() : call.flag("infra.apply");
  },
};
