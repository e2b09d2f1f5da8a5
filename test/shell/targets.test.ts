import { expect, test } from "vitest";
import { ownPrograms } from "../../src/shell/effects.ts";
import { isFlagged, judge } from "./judge.ts";

const targetOf = (command: string) => judge(command).parts.find(isFlagged)?.target;

test.each([
  ["cd dev && terraform destroy", "in /home/dev/app/dev"],
  ["cd ../x && git reset --hard", "in /home/dev/x"],
  ["KUBECONFIG=prod kubectl delete ns a", "with KUBECONFIG=prod"],
  ["export AWS_PROFILE=prod; terraform destroy", "with AWS_PROFILE=prod"],
  ["env PGHOST=prod psql -c 'DROP TABLE t'", "with PGHOST=prod"],
])("the target of `%s` says where it acts", (command, ending) => {
  expect(targetOf(command)).toContain(ending);
});

test("a word stays in the target though the rule's pattern for another program has it", () => {
  expect(["snap install code", "cap production deploy"].map(targetOf)).toEqual(["code", "production deploy"]);
});

test("a command that names nothing has no target", () => {
  expect(targetOf("git reset --hard")).toBeUndefined();
});

test("the commands that run are those behind the wrappers", () => {
  const { runs } = judge("timeout 9 npx vitest run && bash -c 'nice cargo test'; frob git status");
  expect(ownPrograms(runs).map(({ argv }) => argv)).toEqual([
    ["vitest", "run"],
    ["cargo", "test"],
    ["frob", "git", "status"],
  ]);
});
