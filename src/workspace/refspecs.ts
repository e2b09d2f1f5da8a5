// Works out where a push goes, as git does. No remote is contacted.
import { CURRENT_BRANCH } from "../shell/marks.ts";
import type { PushRequest } from "../shell/programs/git-requests.ts";
import { git, gitRecords, linesOf } from "./git.ts";

export interface PushState {
  /** The branch that is checked out, if one is. */
  branch: string | undefined;
  /** Full names. A symbolic ref has the one that it points to, and any other an empty text. */
  refs: ReadonlyMap<string, string>;
  /** Git's config in its order, with keys as git prints them. */
  settings: readonly (readonly [key: string, value: string])[];
}

/** One ref that a push updates. */
export interface Target {
  remote: string;
  /** The branch on the remote. It may hold marks. Undefined for a tag or the like. */
  branch: string | undefined;
  /** What is pushed there. Empty for a deletion. */
  source: string;
  /** Its refspec or the config forces it. */
  isForced: boolean;
}

/** For a command of which only the spelling is known. */
export const NO_STATE: PushState = { branch: undefined, refs: new Map(), settings: [] };

const HEADS = "refs/heads/";

/** Rejects outside a repository. */
export async function readPushState(folder: string, signal: AbortSignal): Promise<PushState> {
  const query = ["config", "-z", "--get-regexp", "^(push|remote|branch|user)\\."];
  const [records, listed, head] = await Promise.all([
    gitRecords(folder, query, { tolerates: 1, signal }),
    git(folder, ["for-each-ref", "--format=%(refname) %(symref)"], { signal }),
    git(folder, ["symbolic-ref", "-q", "HEAD"], { tolerates: 1, signal }),
  ]);
  const pairOf = (text: string, separator: string): [string, string] => {
    const [first = "", second = "true"] = text.split(separator);
    return [first, second];
  };
  return {
    branch: head.trim().replace(HEADS, "") || undefined,
    refs: new Map(linesOf(listed).map((line) => pairOf(line, " "))),
    settings: records.map((record) => pairOf(record, "\n")),
  };
}

export function valuesOf({ settings }: PushState, key: string): string[] {
  return settings.filter(([name]) => name === key).map(([, value]) => value);
}

const settingOf = (state: PushState, key: string): string | undefined => valuesOf(state, key).at(-1);

export function namesUnder({ refs }: PushState, prefix: string): string[] {
  const under = [...refs.keys()].filter((name) => name.startsWith(prefix));
  return under.map((name) => name.slice(prefix.length)).filter((name) => name !== "HEAD");
}

export function remotesOf({ settings }: PushState): string[] {
  const names = settings.flatMap(([key]) => /^remote\.(.+)\.(?:push)?url$/.exec(key)?.[1] ?? []);
  return [...new Set(names)];
}

/** Where a refspec takes a ref. Undefined if it does not match. */
function mapped(refspec: string, ref: string): string | undefined {
  const [from = "", to = from] = refspec.replace(/^\+/, "").split(":");
  const [start = "", end] = from.split("*");
  if (end === undefined) return from === ref || HEADS + from === ref ? to : undefined;
  if (!ref.startsWith(start) || !ref.endsWith(end)) return undefined;
  return to.replace("*", () => ref.slice(start.length, ref.length - end.length));
}

/** The ref under which this repository knows a remote's branch. */
export function trackingRefOf(state: PushState, remote: string, branch: string): string | undefined {
  return valuesOf(state, `remote.${remote}.fetch`)
    .map((refspec) => mapped(refspec, HEADS + branch))
    .find(Boolean);
}

function remoteOf(state: PushState): string {
  const [only, another] = remotesOf(state);
  const keys = [`branch.${state.branch}.pushremote`, "remote.pushdefault", `branch.${state.branch}.remote`];
  const named = keys.map((key) => settingOf(state, key)).find(Boolean);
  return named ?? (another === undefined ? only : undefined) ?? "origin";
}

/** With `push.default` set so, a branch goes to the one that it tracks, whatever its own name. */
function upstreamOf(state: PushState, branch: string): string | undefined {
  const followsUpstream = /^(upstream|tracking)$/.test(settingOf(state, "push.default") ?? "");
  return followsUpstream ? settingOf(state, `branch.${branch}.merge`) : undefined;
}

function defaultRefspecs({ scope }: PushRequest, state: PushState, remote: string): string[] {
  if (scope === "tags") return ["refs/tags/*"];
  if (settingOf(state, `remote.${remote}.mirror`) === "true") return [`+${HEADS}*`];
  if (scope === "branches") return [`${HEADS}*`];
  const configured = valuesOf(state, `remote.${remote}.push`);
  const style = settingOf(state, "push.default");
  if (configured.length > 0 || style === "nothing") return configured;
  if (style === "matching") return [":"];
  return state.branch === undefined ? [] : [`${state.branch}:${upstreamOf(state, state.branch) ?? state.branch}`];
}

/** Each source with its destination. */
function pairsOf(refspec: string, state: PushState, remote: string): [string, string][] {
  if (refspec === ":") {
    const isOnRemote = (name: string): boolean => state.refs.has(trackingRefOf(state, remote, name) ?? "");
    return namesUnder(state, HEADS)
      .filter(isOnRemote)
      .map((name) => [name, name]);
  }
  if (refspec.includes("*")) {
    return [...state.refs.keys()].flatMap((ref) => {
      const destination = mapped(refspec, ref);
      return destination ? [[ref, destination]] : [];
    });
  }
  const [source = "", destination] = refspec.replaceAll(CURRENT_BRANCH, state.branch ?? "HEAD").split(":");
  if (destination !== undefined) return [[source, destination]];
  if (source === "HEAD" || source === "@") return [["HEAD", state.branch ?? "refs/HEAD"]];
  if (state.refs.has(`refs/tags/${source}`)) return [[source, `refs/tags/${source}`]];
  const name = source.replace(/^(refs\/)?heads\//, "");
  const configured = valuesOf(state, `remote.${remote}.push`).map((each) => mapped(each, HEADS + name));
  return [[source, configured.find(Boolean) ?? upstreamOf(state, name) ?? source]];
}

function branchIn(destination: string): string | undefined {
  const name = destination.replace(/^(refs\/)?heads\//, "");
  return /^(refs|tags)\//.test(name) ? undefined : name;
}

export function targetsOf(request: PushRequest, stored: PushState): Target[] {
  const given = request.settings.map((setting) => {
    const [key = "", ...value] = setting.split("=");
    // Only the middle part of a key keeps its letter case.
    return [key.replace(/^[^.]+|[^.]+$/g, (part) => part.toLowerCase()), value.join("=")] as const;
  });
  const state = { ...stored, settings: [...stored.settings, ...given] };
  const remote = request.remote ?? remoteOf(state);
  const named = request.refspecs.map((refspec) => (request.deletes ? `:${refspec}` : refspec));
  return (named.length > 0 ? named : defaultRefspecs(request, state, remote)).flatMap((refspec) =>
    pairsOf(refspec.replace(/^\+/, ""), state, remote).map(([source, destination]) => ({
      remote,
      branch: branchIn(destination),
      source,
      isForced: refspec.startsWith("+"),
    })),
  );
}

/** The usual names count beside the remote's own word, which a repository that was not cloned does not have. */
export function isDefaultBranch(state: PushState, remote: string, branch: string): boolean {
  const stated = state.refs.get(`refs/remotes/${remote}/HEAD`);
  return /^(main|master|trunk)$/.test(branch) || stated === `refs/remotes/${remote}/${branch}`;
}
