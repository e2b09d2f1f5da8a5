// Takes what a release stores as golden data: node test/releases/record-stored.ts CHECKOUT DATE
import { resolve } from "node:path";
import { filesIn, writeFiles } from "../support/sandbox.ts";
import { copyFiles, goldenOf, toGolden } from "./golden.ts";
import { install } from "./install.ts";
import { work } from "./work.ts";

const [checkout, release] = [resolve(process.argv[2]), process.argv[3]];

const w = await install(checkout);
const project = await work(w, release);
const stored = filesIn(w.agentDir).filter((file) => /\/(sessions\/|jev\.json|jev\/(?!cache|key))/.test(file));
// No process has this id, so the call that was under way is taken for one that crashed.
const convert = (text: string) => toGolden(text, w).replace(/(?<=^jev\/undo\/held\/)\d+/, String(2 ** 30));
copyFiles(stored, w.agentDir, goldenOf(release, "agent"), convert);
writeFiles(goldenOf(release), { "project.jsonl": toGolden(`${JSON.stringify(project)}\n`, w) });
await w.remove();
