import { type Command, JSON_OPTION, type Option } from "./command.ts";
import type { Options } from "./restoring.ts";

const YES: Option = { flags: "-y, --yes", about: "do not ask" };

export const undo: Command<Options> = {
  name: "undo",
  about: "show what the last changing call did, and put it back",
  operands: ["[what...]", "the id of a step, or the files or folders to put back"],
  options: [
    { flags: "--prompt", about: "take back everything since the last prompt" },
    { flags: "--session", about: "take back all that the agent did in this session", conflicts: ["prompt"] },
    { flags: "--list", about: "show the history" },
    { flags: "--purge", about: "empty the store, for every project" },
    YES,
    JSON_OPTION,
  ],
  run: async (...given) => (await import("./restoring.ts")).runRestore("undo", ...given),
};

export const diff: Command<Options> = {
  name: "diff",
  about: "show what the agent has changed in this session",
  operands: ["[what...]", "the id of a step to start after, or the files or folders to show"],
  options: [{ flags: "--stat", about: "only list the files" }, JSON_OPTION],
  run: async (...given) => (await import("./restoring.ts")).runDiff(...given),
};

export const redo: Command<Options> = {
  name: "redo",
  about: "reverse the last undo",
  options: [YES, JSON_OPTION],
  run: async (...given) => (await import("./restoring.ts")).runRestore("redo", ...given),
};
