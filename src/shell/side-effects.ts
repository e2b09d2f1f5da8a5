// Harm that an everyday tool does only with certain arguments or variables.
import { pathsFor } from "./forms.ts";
import type { Invocation } from "./invocation.ts";
import { SECRET } from "./marks.ts";
import { note } from "./touches.ts";

const REWRITES = /^(--(write|fix|apply|in-place|autocorrect)(-\w+)?|fmt|format)$/;

const SCAFFOLDS =
  /^(create-|(npm|pnpm|yarn|bun) (create|init) \S|(rails|ng|nest|dotnet|laravel|hugo) new|(nuxi|sv|flutter) (init|create)|degit|cookiecutter|copier)/;
const RUNS_TESTS =
  /^(rspec|pytest|py\.test|jest|vitest|mocha|ava|phpunit|pest|cypress|playwright|unittest|(test|spec|e2e)s?(:.*)?)$/;
const STAGE =
  /^((RAILS|RACK|APP|MIX|FLASK|DJANGO|DOTNET|ASPNETCORE)_ENV\w*|DJANGO_SETTINGS_MODULE|SPRING_PROFILES_ACTIVE)$/;
const DATA_STORE = /(DATABASE|DB|REDIS|MONGO(DB)?|POSTGRES|MYSQL)_(UR[LI]|HOST|NAME|DSN)$|^PG(HOST|DATABASE|SERVICE)$/;

export function namesProduction(text: string): boolean {
  return /(?<!non-?|pre-?)(?<![a-z])prod(uction)?(?![a-z])/i.test(text);
}

/** Flags a tree of files that lands on a folder of the project, unless there is no such folder yet. */
export function flagOverlay(call: Invocation, folder: string): void {
  const { survey, place } = call;
  const path = call.resolve(folder);
  if (survey.folders.has(path) || call.classOf(path) !== "project") return;
  const isOwnOutput = survey.via.length > 0 && survey.project.isIgnored(path, place.root);
  if (!isOwnOutput && call.kindOf(path) !== "missing") survey.flag(call.words, "files.overwrite", path);
}

function checkCleared(call: Invocation): void {
  const { project, place } = call.survey;
  for (const folder of pathsFor(call, "clears")) {
    const path = call.resolve(folder);
    const isOutput = project.kindOf(path) === "missing" || project.isIgnored(path, place.root);
    call.touch(isOutput ? "write" : "delete-tree", [folder]);
  }
}

function checkScaffold(call: Invocation): void {
  const { name, argv } = call;
  if (!argv.some((word) => /^(-f|--force|--overwrite(-if-exists)?)$/.test(word))) return;
  const operands = argv.filter((word) => !word.startsWith("-"));
  if (!SCAFFOLDS.test([name, ...operands].join(" "))) return;
  const exists = (word: string): boolean => call.kindOf(word) === "folder";
  const folder = operands.find((word) => /^\.\/?$/.test(word) || exists(word));
  if (folder !== undefined) flagOverlay(call, folder);
}

function checkTestTarget(call: Invocation): void {
  const { name, args, scope } = call;
  if (/^(echo|cd|ls|cat|grep|rg|git|mkdir|find|test|rm|cp|mv)$/.test(name)) return;
  const isAimed = ([variable, values]: [string, readonly string[]]): boolean =>
    (STAGE.test(variable) || DATA_STORE.test(variable)) &&
    (values.some(namesProduction) || scope.fromProduction?.includes(variable) === true);
  const runsTests = [name, ...args.operands.slice(0, 2)].some((word) => RUNS_TESTS.test(word));
  if (runsTests && [...scope.variables].some(isAimed)) call.flag("orm.production-tests");
}

function checkPublishedText(call: Invocation): void {
  const { name, verb, args, argv, stdin = "" } = call;
  const isForge = /^(gh|glab)$/.test(name) && /^(issue|pr|mr|release|gist|api)$/.test(verb);
  if (!isForge && !(name === "git" && /^(commit|tag|notes)$/.test(verb))) return;
  const given = args.values("-F", "--body-file", "--notes-file", "--input", "--file");
  const files = given.map((each) => each.replace(/^\w+=@/, ""));
  for (const path of files) if (isForge && !/=|^-$/.test(path)) note(call, { kind: "read", path });
  const headers = args.values("-H", "--header");
  const text = argv.filter((word) => !headers.includes(word)).join() + stdin;
  const takesSecretFile = files.some((file) => call.isSecretFile(file));
  if (takesSecretFile || text.includes(SECRET)) call.flag("secrets.upload");
}

/** Whatever the program, these words make it a formatter. */
function noteRewrites(call: Invocation): void {
  const { name, argv, args } = call;
  if (name === "git" || args.has("--check", "--diff", "--dry-run")) return;
  if (!argv.some((word) => REWRITES.test(word))) return;
  for (const path of args.operands) note(call, { kind: "rewrite", path });
}

export function checkSideEffects(call: Invocation): void {
  noteRewrites(call);
  checkCleared(call);
  checkScaffold(call);
  checkTestTarget(call);
  checkPublishedText(call);
}
