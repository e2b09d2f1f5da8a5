import { lstat } from "node:fs/promises";
import { join } from "node:path";
import { isFailure } from "../events/causes.ts";
import { LIMITS } from "../policy/limits.ts";
import { claimQuestion } from "../policy/questions.ts";
import { piecesOf } from "../workers/pieces.ts";
import { type Job, probabilityIn, Refusal, type Report, Unanswered } from "./job.ts";
import { realPlace } from "./scope.ts";
import { BINARY, CREDENTIALS, holdsCredentials, listOf, readSource, type Skipped } from "./source.ts";
import { excerpt } from "./windows.ts";

export interface VerifyInput {
  claims: string[];
}

/** Left free in a request, since a placeholder can be longer than the secret that it replaces. */
const SLACK = 0.05;
const DIFF = ["--no-color", "--no-ext-diff", "--no-textconv"];

/** Staged and unstaged changes against the last commit, and the files that Git does not know yet. */
async function workingDiff(job: Job): Promise<{ diff: string; hidden: Skipped[] }> {
  const place = await realPlace(job);
  const hasCommit = await job.git("rev-parse", "--verify", "HEAD").then(Boolean, () => false);
  const changed = hasCommit ? await job.gitPaths("diff", "--name-only", "--no-renames", "HEAD", "--") : [];
  const secret = changed.filter((path) => holdsCredentials(join(place.root, path), place));
  const hidden = secret.map((path) => ({ path, reason: CREDENTIALS }));
  const without = secret.map((path) => `:(exclude,literal)${path}`);
  let diff = hasCommit ? await job.git("diff", ...DIFF, "HEAD", "--", ".", ...without) : "";

  const kinds = hasCommit ? ["--others"] : ["--others", "--cached"];
  for (const path of await job.gitPaths("ls-files", "--exclude-standard", ...kinds)) {
    job.stopIfAborted();
    const absolute = join(place.root, path);
    const header = `diff --git a/${path} b/${path}\nnew file\n`;
    const isLink = (await lstat(absolute).catch(() => {}))?.isSymbolicLink();
    const read = isLink ? { path, reason: "a symbolic link" } : await readSource(absolute, place, () => false);
    if ("text" in read)
      diff += `${header}--- /dev/null\n+++ b/${path}\n+${read.text.replace(/\n$/, "").replaceAll("\n", "\n+")}\n`;
    else if (isLink || read.reason === BINARY) diff += `${header}It is ${read.reason}.\n`;
    else hidden.push({ path, reason: read.reason });
    if (diff.length > LIMITS.diffBytes) throw new Refusal("the working diff is too large to check.", "too-large");
  }
  return { diff, hidden };
}

export async function verify(job: Job, { claims }: VerifyInput): Promise<Report> {
  const size = claims.join("").length;
  if (claims.length === 0 || claims.some((claim) => claim.trim() === ""))
    throw new Refusal("each claim must be a sentence, and there must be one.");
  if (claims.length > LIMITS.toolQuestions || size > LIMITS.toolQuestionChars)
    throw new Refusal(`the most is ${LIMITS.toolQuestions} claims of ${LIMITS.toolQuestionChars} characters in all.`);
  const { diff, hidden } = await workingDiff(job).catch((error) => {
    job.stopIfAborted();
    if (error instanceof Refusal) throw error;
    throw new Refusal(`Git gave no working diff: ${String(error.stderr || error.code).split("\n")[0]}`);
  });
  if (diff === "")
    throw new Refusal(
      ["there are no uncommitted changes to check the claims against.", ...listOf("Not shown", hidden)].join("\n"),
    );

  const pieces = piecesOf(diff, Math.floor(job.maxStateChars * (1 - SLACK)));
  const shown = pieces.slice(0, LIMITS.diffPieces);
  const partial = pieces.length > 1 || hidden.length > 0;
  const questions = Object.fromEntries(claims.map((claim, at) => [`claim_${at}`, claimQuestion(claim)]));
  job.afford(shown.length, (shown.at(-1)?.[1] ?? 0) + shown.length * JSON.stringify(questions).length);
  const heard = await job.askEach(
    shown.map((range) => ({
      ...excerpt({ partial }, "diff", diff, range),
      questions,
      identity: [partial, diff.slice(...range)],
    })),
  );
  const answered = heard.map((each) => {
    if (isFailure(each)) throw new Unanswered(each);
    return each;
  });

  const { supportedAt, refutedAt } = job.runtime.config.tools.verify;
  const verdictAt = (probability: number) => {
    if (probability >= supportedAt) return "supported";
    return probability <= refutedAt && !partial ? "refuted" : "unclear";
  };
  const results = claims.map((claim, at) => {
    const probability = Math.max(...answered.map((each) => probabilityIn(each, `claim_${at}`)));
    return { claim, probability, verdict: verdictAt(probability) };
  });
  const tally = Object.entries(Object.groupBy(results, ({ verdict }) => verdict));
  const ofAll = shown.length < pieces.length ? ` of ${pieces.length}` : "";
  const how = pieces.length > 1 ? `It was judged in ${shown.length} parts${ofAll}. ` : "";
  return {
    headline: tally.map(([verdict, some]) => `${some?.length} ${verdict}`).join(", "),
    lines: [
      ...results.map(({ claim, probability, verdict }) => `${verdict} (${probability}): ${claim}`),
      ...(partial
        ? [`The diff could not be shown whole. ${how}A low probability is no evidence against a claim.`]
        : []),
      ...listOf("Not shown", hidden),
    ],
    data: { claims: results, whole: !partial, not_shown: hidden },
  };
}
