import { expect, test } from "vitest";
import { bashCall } from "../../src/host/calls.ts";
import { isAskedFor } from "../../src/modules/result/asked.ts";
import { sourceOf } from "../support/sessions.ts";

const PLACE = { cwd: "/work/app", root: "/work/app", home: "/home/someone", agentDir: "/home/someone/.pi/agent" };
const PLAIN = "one more step\n".repeat(200);
const asks = (command: string, text = PLAIN) => isAskedFor(bashCall(command), text, false, PLACE);
const gives = (tool: string, text: string) => isAskedFor({ toolCallId: "", tool, input: {} }, text, false, PLACE);

test.each([
  "git diff",
  "git -C ../other --no-pager show HEAD~1",
  "git status",
  "git stash show -p",
  "gh pr diff 12",
  "cat a.ts",
  "cat src/logs/writer.go | head -300",
  "cd src && nl -ba a.py | sed -n 1,220p",
  "sed -n 1,220p build.log",
  "head -n 200 notes.txt",
  "grep -n TODO -r .",
  "make 2>&1 | grep warning",
  'for f in a.c b.c; do cat "$f"; done',
  "bash -c 'rg --files'",
  "find . -name '*.ts' | xargs wc -l",
  "npm test; git diff",
  "cat < a.py",
  `python3 -c "print(open('a.yml').read())"`,
  "cut -c1-200 a.csv",
  "unzip -p a.jar pom.xml",
  "tar tf a.tgz",
  "go doc -all net/http",
  "python -m pydoc json",
  "python -m json.tool a.json",
  "pytest --help",
  "pytest --collect-only -q",
  "cargo tree",
  "./mvnw dependency:tree",
  "kubectl -n shop get deploy api -o yaml",
  "psql -c 'select * from orders'",
  "black --diff .",
  "pulumi preview",
  "terraform plan",
  "rsync -avn --delete a/ b/",
  "npm pack --dry-run",
  "DRY_RUN=1 ./clean.sh",
  "python clean.py --dry_run",
  "mvn release:prepare -DdryRun=true",
  "npm run deploy:preview",
  "shipit app diff shop",
  "npm run deploy -- --dry-run",
  "shipit --dry-run 2>&1 | tail -300",
])("%s is asked for", (command) => expect(asks(command)).toBe(true));

test.each([
  "npm test",
  "DRY_RUN=false ./clean.sh",
  "npm test 2>&1 | tail -n 300",
  "make | grep -v Entering",
  "make | sed 's/a/b/'",
  "npm run build && ls dist",
  "cat build.log",
  "cat /var/log/syslog logs/app.log.1 test-output.txt",
  "gh run view 7 --log-failed",
  "git pull",
  "rsync -av --delete a/ b/",
  "cat < build.log",
  "grep -q x a && make",
  "tar xvf a.tgz",
  "kubectl logs api",
  "cargo build",
  "pip install -r requirements.txt",
  "docker logs api",
  "cat > a.txt <<EOF\nx\nEOF\n./run.sh",
])("%s prints a log", (command) => expect(asks(command)).toBe(false));

test("where the call does not say, the text does", () => {
  expect(asks("cat today", "2026-01-02T10:00:00Z served\n".repeat(200))).toBe(false);
  expect(asks("./show-source", sourceOf("a"))).toBe(true);
  expect(asks("./serve", '{"level":"info"}\n'.repeat(200))).toBe(false);
  expect(asks("cargo fmt --check", `Diff in src/a.rs:3:\n${PLAIN}`)).toBe(true);
  expect(asks("pytest", `${PLAIN}--- a\n+++ b\n@@ -1 +1 @@\n`)).toBe(false);
  expect(gives("subagent", `# Report\n## Findings\n${PLAIN}## Advice\n`)).toBe(true);
  expect(gives("mcp__git__diff", `diff --git a/a b/a\n${PLAIN}`)).toBe(true);
  expect(gives("mcp__ci__log", PLAIN)).toBe(false);
  expect(gives("grep", PLAIN)).toBe(true);
});
