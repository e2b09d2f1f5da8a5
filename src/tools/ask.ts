import type { Link } from "../classifier/chain.ts";
import { sum } from "../classifier/distribution.ts";
import type { Answer, Answers, Questions } from "../events/answers.ts";
import { isFailure, whyNot } from "../events/causes.ts";
import { counted } from "../events/text.ts";
import { bashCall } from "../host/calls.ts";
import { isReadOnly, readCall } from "../host/reading.ts";
import { shell } from "../host/shell.ts";
import { modeOf } from "../policy/config.ts";
import { LIMITS } from "../policy/limits.ts";
import type { State, Subject } from "../workers/batch.ts";
import { stringsOf } from "../workers/strings.ts";
import { checkPaths, questionsOf, stateOf } from "./ask-input.ts";
import { type CommandOutput, type Job, Refusal, type Report, Unanswered } from "./job.ts";
import { gather, nothingToJudge } from "./scope.ts";
import { listOf, type Skipped, type Source } from "./source.ts";

export interface AskInput {
  state?: unknown;
  questions: unknown;
  model?: string;
  paths?: string[];
  recursive?: boolean;
  rank_by?: string;
  command?: string;
}

/** Left free in a request, since a placeholder can be longer than the secret that it replaces. */
const SLACK_CHARS = 1500;
const LEAST_ROOM_CHARS = 1000;
const JEV_VERSION = /^jev-[\w.-]{1,40}$/;

/** The agent can choose among what the user set up, and among Jev's versions. Any other model could be another party's. */
async function providersFor({ runtime: { asker } }: Job, model: string): Promise<Link[]> {
  const links = await asker.providers({ use: "tools" });
  const named = links.filter((link) => link.name === model || link.model === model);
  const versions = links.filter((link) => JEV_VERSION.test(link.model) && JEV_VERSION.test(model));
  if (named.length > 0) return named;
  if (versions.length > 0) return versions.map((link) => ({ ...link, model }));
  const models = links.map((link) => link.model).join(", ");
  throw new Refusal(`model ${JSON.stringify(model)} is not set up. There is: ${models}.`);
}

/** Ids and option names go out as they are, since the answers come back under them. So does any text under the key `type`. */
async function checkNames({ runtime, caller }: Job, questions: Questions): Promise<void> {
  const text = Object.entries(questions)
    .flatMap(([id, { type, criteria }]) => [
      id,
      ...(type === "choice" ? [...Object.keys(criteria), criteria.type] : []),
    ])
    .join("\n");
  const { signal } = caller;
  const redacted = await runtime.workers.run("redact", { text, masks: ["personal"] }, { live: true, signal });
  if (isFailure(redacted)) throw new Unanswered(redacted);
  if (redacted.output !== text)
    throw new Refusal("a question's id or an option's name holds a secret or personal data. Rename it.");
}

function rankingBy(name: string, questions: Questions): (answers: Answers) => number {
  for (const [id, { type, criteria }] of Object.entries(questions)) {
    const option = name.slice(id.length + 1);
    const isOption = type === "choice" && name === `${id}.${option}` && Object.hasOwn(criteria, option);
    if (type === "choice" ? !isOption : name !== id) continue;
    return (answers) => {
      const answer = answers[id] as Answer;
      if (answer.type === "choice") return answer.probabilities[option] as number;
      return answer.type === "noul" ? answer.noul : answer.score;
    };
  }
  throw new Refusal(
    `rank_by must be the id of a noul or a score, or "id.option" for a choice, not ${JSON.stringify(name)}.`,
  );
}

function checkCommand({ runtime: { host, config } }: Job, command: string): void {
  const { outcome, reason, rule } = shell().analyseCommand(command, host.place, config.modules.gate);
  if (!isReadOnly(readCall(bashCall(command), host.place)))
    throw new Refusal("command is not known to be read-only, so it was not run. Run it with bash.");
  // A gate that only watches lets everything pass, and what its rules object to must still not be sent.
  if (modeOf(config, "gate") !== "live" && (outcome === "confirm" || outcome === "block"))
    throw new Refusal(`command does not pass the gate, so it was not run. ${reason} (rule ${rule})`);
}

/** The state of one request. A file and an output share the room that is left, and each says if it was cut. */
function subjectOf(state: State, room: number, source?: Source, ran?: CommandOutput): Subject {
  const [fileChars, outputChars] = [source?.text.length ?? 0, ran?.output.length ?? 0];
  const outputRoom = Math.floor(Math.max(room / 2, room - fileChars));
  const fileRoom = room - Math.min(outputRoom, outputChars);
  const [fileCut, outputCut] = [fileChars > fileRoom, outputChars > outputRoom];
  return {
    state: {
      ...state,
      ...(source && { file: { path: source.path, content: source.text, truncated: fileCut } }),
      ...(ran && {
        command_output: { output: ran.output, exit_code: ran.exitCode, truncated: outputCut || ran.truncated },
      }),
    },
    clips: { ...(fileCut && { file: fileRoom }), ...(outputCut && { command_output: outputRoom }) },
  };
}

function show([id, answer]: [string, Answer]): string {
  if (answer.type === "noul") return `${id}: ${answer.noul}`;
  const spread = Object.entries(answer.probabilities).filter(([, probability]) => probability > 0);
  const all = spread
    .sort((a, b) => b[1] - a[1])
    .slice(0, 10)
    .map(([option, probability]) => `${option}=${probability}`);
  const details = [`confidence ${answer.confidence}`, ...all].join(", ");
  return `${id}: ${answer.type === "choice" ? answer.choice : answer.score} (${details})`;
}

export async function ask(job: Job, input: AskInput): Promise<Report> {
  const { paths, command, model, rank_by, recursive = false } = input;
  const questions = questionsOf(input.questions);
  const state = stateOf(input.state, job.maxStateChars);
  const added = { ...(paths && { file: "paths" }), ...(command && { command_output: "command" }) };
  const clash = Object.entries(added).find(([field]) => field in state);
  if (clash) throw new Refusal(`state may not have the field "${clash[0]}", which ${clash[1]} fills.`);
  const unseen = Object.keys(added).length > 0;
  if (!unseen && Object.keys(state).length === 0)
    throw new Refusal("there is nothing to judge. Give state, paths or command.");
  const stateChars = stringsOf(state).join("").length;
  const room = job.maxStateChars - stateChars - SLACK_CHARS;
  if (unseen && room < LEAST_ROOM_CHARS)
    throw new Refusal("state leaves no room for a file or an output.", "too-large");
  if (rank_by && !paths) throw new Refusal("rank_by orders files, so it needs paths.");
  const rank = rank_by ? rankingBy(rank_by, questions) : () => 0;
  if (command) checkCommand(job, command);
  if (model) job.via = await providersFor(job, model);

  const scope = paths && (await gather(job, { paths, recursive, most: LIMITS.toolFiles, beyond: "refuse" }));
  if (scope?.sources.length === 0) throw nothingToJudge(scope);
  const sources = scope?.sources ?? [undefined];
  const fileTexts = sources.map((source) => source?.text ?? "");
  const texts = stringsOf(state).concat(fileTexts);
  const noOutput = command ? { output: "", exitCode: 0, truncated: false } : undefined;
  const outline = subjectOf(state, room, sources[0], noOutput);
  checkPaths(questions, outline.state, (name) => {
    if (/^(content|path|output|file|command_output)($|[.[])/.test(name)) return false;
    const mayBeCode = unseen && /^\w+$/.test(name);
    return mayBeCode || texts.some((text) => text.includes(name));
  });
  await checkNames(job, questions);

  const ran = command ? await job.caller.run(command) : undefined;
  job.stopIfAborted();
  if (typeof ran === "string") throw new Refusal(`command gave no output to judge. ${ran}`);
  const each = stateChars + JSON.stringify(questions).length;
  const sizes = fileTexts.map((text) => each + Math.min(room, text.length + (ran?.output.length ?? 0)));
  job.afford(sources.length, sum(sizes));
  const subjects = sources.map((source) => subjectOf(state, room, source, ran));
  const heard = await job.askEach(subjects.map((subject) => ({ ...subject, questions })));

  const results: { path?: string; answers: Answers; model: string; truncated: boolean }[] = [];
  const unjudged: Skipped[] = [];
  for (const [at, outcome] of heard.entries()) {
    const path = sources[at]?.path;
    if (isFailure(outcome)) unjudged.push({ path: path ?? "", reason: whyNot(outcome) });
    else results.push({ path, ...outcome, truncated: "file" in (subjects[at] as Subject).clips });
    if (isFailure(outcome) && unjudged.length === heard.length) throw new Unanswered(outcome);
  }
  const outputCut = ran?.truncated || subjects.some(({ clips }) => "command_output" in clips);
  const cutRemark = outputCut ? " Its output was cut (command_output.truncated)." : "";
  const exit = ran ? [`The command exited with ${ran.exitCode}.${cutRemark}`] : [];
  const ranData = ran && { command: { exit_code: ran.exitCode, truncated: outputCut } };
  if (!scope) {
    const { answers, model } = results[0] as (typeof results)[number];
    const lines = Object.entries(answers).map(show);
    const headline = counted(lines.length, "answer");
    return { headline, lines: [...lines, ...exit], data: { answers, model, ...ranData } };
  }
  results.sort((a, b) => rank(b.answers) - rank(a.answers));
  const mixed = job.models.size > 1;
  return {
    headline: `${results.length} of ${sources.length + scope.skipped.length} files answered${rank_by ? `, by ${rank_by}` : ""}`,
    lines: [
      ...results.map(({ path, answers, truncated, model }) => {
        const file = truncated ? `${path} (file.truncated)` : path;
        const line = `${file}  ${Object.entries(answers).map(show).join("; ")}`;
        return mixed ? `${line} [${model}]` : line;
      }),
      ...exit,
      ...listOf("Unjudged", unjudged),
      ...listOf("Skipped", scope.skipped),
    ],
    data: { files: results, unjudged, skipped: scope.skipped, ...ranData },
  };
}
