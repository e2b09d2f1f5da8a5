import { ACTIONS, CHOICES } from "./setup-words.ts";
import type { Subcommand } from "./subcommand.ts";

const OPTIONS = ["--model", "--url", "--key-env", "--login", "--name", "--timeout", "--type", "--first", "--insist"];

export const setup: Subcommand = {
  name: "setup",
  usage: "[list | add <kind> [options] | remove <name> | test [name]]",
  about: "let a model judge what the rules cannot",
  complete([action, ...rest]) {
    if (action === undefined) return ACTIONS;
    if (action !== "add") return [];
    return rest.length === 0 ? CHOICES : OPTIONS.filter((option) => !rest.includes(option));
  },
  run: async (invocation) => (await import("./setup-actions.ts")).runSetup(invocation),
};
