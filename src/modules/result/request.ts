import { basename } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { type Ask, maxStateChars } from "../../classifier/asker.ts";
import { questionsNamed } from "../../classifier/questions.ts";
import type { Purpose } from "../../classifier/uses.ts";
import type { Answers } from "../../events/answers.ts";
import type { Config } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import { takesWholeResults } from "../../policy/providers.ts";
import { SETTING } from "../../policy/questions.ts";
import type { TimeLimit } from "../../runtime/deadline.ts";
import type { Performed } from "../../runtime/module.ts";
import { piecesOf, type Range } from "../../workers/pieces.ts";
import type { Services } from "../services.ts";

interface Output {
  tool: string;
  /** All that may reach the model: what trimming would bring back, and then what Pi delivered. */
  text: string;
  isError: boolean;
  request: string;
  /** Stands for the text in cache keys, so that the main thread hashes none of it. */
  digest: string;
  known: string[];
}

interface Member extends TimeLimit {
  questions: string[];
  purpose: Purpose;
}

/** The rest of a state is the user's request and a few names. */
const OUTPUT_SHARE = 0.8;

/** Relevance is judged on smaller pieces, since a piece is kept or trimmed whole. */
export function rangesOf(text: string, config: Config, forRelevance: boolean): Range[] {
  const most = Math.floor(maxStateChars(config) * OUTPUT_SHARE) - LIMITS.pieceOverlapChars;
  const fine = Math.max(LIMITS.trimPieceChars, Math.ceil((2 * text.length) / LIMITS.pieces));
  return piecesOf(text, forRelevance ? Math.min(most, fine) : most);
}

function only(ids: string[], answers: Answers): Answers {
  return Object.fromEntries(Object.entries(answers).filter(([id]) => ids.includes(id)));
}

function ask({ asker, config, host }: Services, output: Output, live: boolean, members: Member[]): Promise<Performed> {
  const { tool, text, isError, request, digest, known } = output;
  const ids = members.flatMap((member) => member.questions).sort();
  const about = { tool, user_request: request, is_error: isError, cwd_basename: basename(host.place.cwd) };
  const asked: Ask = {
    kind: "result",
    live,
    purposes: members.map(({ purpose }) => purpose),
    questions: questionsNamed(ids),
    state: { setting: SETTING, ...about, tool_output: text },
    identity: [about, digest],
    clips: { user_request: LIMITS.requestChars },
    split: { field: "tool_output", ranges: rangesOf(text, config, ids.includes("relevance")), known },
  };
  const deadline = Math.max(...members.map((member) => member.deadline));
  return asker.ask(asked, { deadline, signal: members[0]?.signal });
}

/** Gives a member the answers to its own questions. */
export type SharedRequest = (member: Member) => Promise<Performed>;

/**
 * The request about a result. Shield and prune both ask as the same scan ends, so they meet in one turn of the event
 * loop. They share it only in the same mode, since one bad answer spoils a whole reply, and where every provider takes both.
 */
export function sharedRequest(services: Services, output: Output, live: boolean): SharedRequest {
  const waiting: Member[] = [];
  let shared: Promise<Performed | undefined> | undefined;

  async function askTogether(): Promise<Performed | undefined> {
    await nextTurn();
    const members = waiting.splice(0);
    shared = undefined;
    return members.length > 1 && takesWholeResults(services.config) ? ask(services, output, live, members) : undefined;
  }

  return async (member) => {
    waiting.push(member);
    shared ??= askTogether();
    const { event, sent } = (await shared) ?? (await ask(services, output, live, [member]));
    if (!("pieces" in event) || !event.pieces) return { event, sent };
    return { event: { ...event, pieces: event.pieces.map((answers) => only(member.questions, answers)) }, sent };
  };
}
