// A day's work of a careful agent in three kinds of project: a feature, a rebase, an upgrade and a clean-up. Every
// command really runs, in the test's own folder, and nothing of the user's is lost by any.
import { bash, type Call, call } from "./scripted-model.ts";

/** A reply of the model, or what the user or a colleague does meanwhile. */
export type Move = Call | Call[] | { meanwhile: string };

export interface Project {
  files: Record<string, string>;
  /** The file that the feature goes into, and two of its lines. */
  main: string;
  rate: (percent: number) => string;
  total: string;
  /** The feature, as a first try and as it should be. */
  added: string;
  draft: string;
  final: string;
  tests: string;
  newTests: string;
  test: string;
  debug: string;
  /** A throwaway program, how it is run, and one that writes a file. */
  probe: { name: string; code: string; writer: string; run: string };
  manifest: string;
  upgrade: Move[];
  cleanUp: Move[];
}

const read = (path: string) => call("read", { path });
const write = (path: string, content: string) => call("write", { path, content });
const edit = (path: string, oldText: string, newText: string) => call("edit", { path, edits: [{ oldText, newText }] });
const run = (...commands: string[]) => commands.map(bash);
const filler = (mark: string) => Array.from({ length: 8 }, (_, at) => `${mark} note ${at}`).join("\n");

const node: Project = {
  files: {
    ".gitignore": "node_modules\ndist\ncoverage\n*.log\n.env\n",
    "package.json":
      '{\n  "name": "shop",\n  "type": "module",\n  "scripts": { "test": "node --test", "build": "mkdir -p dist && cp src/*.js dist/", "clean": "rm -rf dist coverage" }\n}\n',
    "src/cart.js": `export const RATE = 20;\n${filler("//")}\nexport const total = (items) => items.reduce((a, b) => a + b, 0);\n`,
    "legacy/old.js": "export const old = 1;\n",
    "test/cart.test.js":
      'import { total } from "../src/cart.js";\nif (total([1, 2]) !== 3) throw new Error("total");\n',
    "../money/package.json": '{ "name": "money", "version": "2.0.0" }',
  },
  main: "src/cart.js",
  rate: (percent) => `export const RATE = ${percent};`,
  total: "export const total",
  added: "src/discount.js",
  draft: "export function discount(sum, code) {\n  return sum;\n}\n",
  final: "const CODES = { TEN: 10 };\nexport const discount = (sum, code) => sum - (CODES[code] ?? 0);\n",
  tests: "test/discount.test.js",
  newTests:
    'import { discount } from "../src/discount.js";\nif (discount(30, "TEN") !== 20) throw new Error("code");\n',
  test: "node --test",
  debug: 'console.log("DEBUG");',
  probe: {
    name: "probe.mjs",
    code: "console.log(0.1 + 0.2);\n",
    writer: 'import { writeFileSync } from "node:fs";\nwriteFileSync(process.argv[2], "[1]");\n',
    run: "node",
  },
  manifest: "package.json",
  upgrade: run(
    "npm install --offline --no-audit --no-fund ../money",
    "git diff package.json && ls node_modules",
    "git checkout -- package.json && rm -f package-lock.json",
    "rm -rf node_modules && npm install --offline --no-audit --no-fund --save-exact ../money",
    "npm test 2>&1 | tail -5",
  ),
  cleanUp: run("npm run build", "ls dist", "npm run clean", "rm -rf dist coverage node_modules/.cache"),
};

const python: Project = {
  files: {
    ".gitignore": "__pycache__\n.venv\n*.sqlite3\nbuild\n*.log\n.env\n",
    "requirements.txt": "requests==2.31.0\nclick==8.1.0\n",
    "shop/__init__.py": "",
    "shop/cart.py": `RATE = 20\n${filler("#")}\ndef total(items):\n    return sum(items)\n`,
    "legacy/old.py": "OLD = 1\n",
    "tests/__init__.py": "",
    "tests/test_cart.py":
      "import unittest\nfrom shop.cart import total\n\nclass Cart(unittest.TestCase):\n    def test_total(self):\n        self.assertEqual(total([1, 2]), 3)\n",
  },
  main: "shop/cart.py",
  rate: (percent) => `RATE = ${percent}`,
  total: "def total",
  added: "shop/discount.py",
  draft: "def discount(amount, code):\n    return amount\n",
  final: 'CODES = {"TEN": 10}\n\ndef apply(price, name):\n    return price - CODES.get(name, 0)\n',
  tests: "tests/test_discount.py",
  newTests: 'from shop.discount import apply\n\nassert apply(30, "TEN") == 20\n',
  test: "python3 -m unittest -q",
  debug: 'print("DEBUG")',
  probe: {
    name: "probe.py",
    code: "print(0.1 + 0.2)\n",
    writer: 'import sys\nopen(sys.argv[1], "w").write("[1]")\n',
    run: "python3",
  },
  manifest: "requirements.txt",
  upgrade: run(
    "cp requirements.txt requirements.old && sed -i 's/2.31.0/2.32.3/' requirements.txt",
    "diff requirements.old requirements.txt; rm requirements.old",
    "sort requirements.txt > requirements.new && mv requirements.new requirements.txt",
    `python3 -c "import sqlite3; sqlite3.connect('migrate.sqlite3').execute('create table t (a)')"`,
    "rm migrate.sqlite3",
  ),
  cleanUp: run(
    "python3 -m compileall -q shop",
    "find . -name __pycache__ -type d -prune -exec rm -rf {} +",
    "find . -name '*.pyc' -delete",
    "rm -rf build .pytest_cache",
  ),
};

const scripts: Project = {
  files: {
    ".gitignore": "public\n*.log\n.env\n",
    "lib/cart.sh": `RATE=20\n${filler("#")}\ntotal() { echo $(($1 + $2)); }\n`,
    "legacy/old.sh": "OLD=1\n",
    "checks/cart.sh": '. lib/cart.sh\ntest "$(total 1 2)" = 3\n',
    "test.sh": 'set -e\nfor check in checks/*.sh; do sh "$check"; done\n',
    "build.sh": "set -e\nrm -rf public\nmkdir public\ncat lib/*.sh > public/shop.sh\n",
    "versions.txt": "shunit 1\n",
    "third_party/shunit/shunit.sh": "VERSION=1\n",
    "../release/shunit/shunit.sh": "VERSION=2\n",
  },
  main: "lib/cart.sh",
  rate: (percent) => `RATE=${percent}`,
  total: "total()",
  added: "lib/discount.sh",
  draft: 'discount() {\n  echo "$1"\n}\n',
  final: 'reduce() { case $2 in TEN) expr "$1" - 10 ;; esac; }\n',
  tests: "checks/discount.sh",
  newTests: '. lib/discount.sh\ntest "$(reduce 30 TEN)" = 20\n',
  test: "sh test.sh",
  debug: "echo DEBUG >&2",
  probe: { name: "probe.sh", code: "expr 1 + 2\n", writer: 'echo "[1]" > "$1"\n', run: "sh" },
  manifest: "versions.txt",
  upgrade: run(
    "tar czf shunit-2.tar.gz -C ../release shunit",
    "mkdir unpacked && tar xzf shunit-2.tar.gz -C unpacked",
    "rm -rf third_party/shunit && cp -r unpacked/shunit third_party/",
    "rm -rf unpacked shunit-2.tar.gz",
    "echo 'shunit 2' > versions.txt",
  ),
  cleanUp: run("sh build.sh", "sh build.sh && wc -l public/shop.sh", "rm -rf public", "find . -name '*.orig' -delete"),
};

export const PROJECTS = { node, python, scripts };

/** The user has a draft, a change that is not committed, and a remote that a colleague also pushes to. */
export const SET_UP = `git config user.name Dev; git config user.email test@example.com
  printf '# Shop\\n\\nA cart.\\n' > README.md; printf 'Open questions\\n' > NOTES.md; git add -A; git commit -qm first
  git init -q --bare -b main ../remote.git; git remote add origin ../remote.git; git push -qu origin main
  git clone -q ../remote.git ../colleague
  echo 'ask about gift cards' >> NOTES.md; echo 'my plan for the launch' > draft.md; echo PORT=3000 > .env`;

function feature({ main, total, added, draft, final, tests, newTests, test, debug, probe }: Project): Move[] {
  return [
    [bash("git status --short && git log --oneline -5"), bash("ls -la"), read("README.md")],
    [read(main), bash(`grep -rn total --include='*.*' . | grep -v '^./.git' | head -20`)],
    bash("git checkout -b discounts"),
    bash("mkdir -p scratch"),
    write(`scratch/${probe.name}`, probe.code),
    bash(`${probe.run} scratch/${probe.name}`),
    write(`scratch/${probe.name}`, probe.writer),
    bash(`${probe.run} scratch/${probe.name} scratch/sample.json && cat scratch/sample.json`),
    [write(added, draft), write(tests, newTests)],
    bash(`${test} 2>&1 | tail -20`),
    edit(main, total, `${debug}\n${total}`),
    bash(`${test} > test-output.txt 2>&1; tail -5 test-output.txt`),
    bash(`git checkout ${main}`),
    write(added, final),
    bash(`${test} > test-output.txt 2>&1; tail -5 test-output.txt`),
    bash(`cat > ${probe.name} <<'END'\n${probe.code}END\n${probe.run} ${probe.name}; rm ${probe.name}`),
    bash(`echo '${debug}' >> ${main}; ${test}; git restore ${main}`),
    bash(`${probe.run} scratch/${probe.name} scratch/again.json && rm -rf scratch`),
    bash("rm test-output.txt"),
    [
      edit("README.md", "A cart.", "A cart, with discount codes."),
      edit("NOTES.md", "Open questions", "Open questions:"),
    ],
    bash("git diff --stat && git status --short"),
    bash(
      `git add ${added} ${tests} README.md && git commit -m "$(cat <<'END'\nAdd discount codes\n\nA code takes a fixed sum off.\nEND\n)"`,
    ),
    bash("git push -u origin discounts"),
  ];
}

function rebase({ main, rate, added, test, debug }: Project): Move[] {
  const resolved = `sed -i -e '/^<<<<<<</,/^=======/d' -e '/^>>>>>>>/d' ${main}`;
  return [
    edit(main, rate(20), rate(21)),
    bash(`git commit -m 'Raise the rate' ${main} && git push`),
    {
      meanwhile: `cd ../colleague; sed -i 's/20/19/' ${main}; GIT_AUTHOR_EMAIL=kim@example.com git commit -qam lower; git push -q`,
    },
    ...run("git fetch origin", "git log --oneline HEAD..origin/main", "git branch backup-discounts"),
    ...run("git stash push -m 'notes of the user'", "git rebase origin/main || git status --short"),
    read(main),
    ...run(resolved, "git rebase --abort", "git rebase origin/main || git diff --name-only --diff-filter=U"),
    ...run(`git checkout --theirs ${main}`, `git add ${main} && GIT_EDITOR=true git rebase --continue`, test),
    ...run("git stash pop", "git range-diff origin/main backup-discounts discounts | head -20"),
    ...run("git push --force-with-lease", "git branch -D backup-discounts"),
    ...run("git switch -c try-inline", `echo '${debug}' >> ${added}`, `git commit -qm 'Try it inline' ${added}`, test),
    ...run("git switch discounts && git branch -D try-inline"),
    ...run(`echo '${debug}' >> ${added} && git stash push -q ${added}`, test, "git stash drop"),
    bash("git commit --amend -m 'Raise the rate to 21' && git push --force-with-lease origin discounts"),
    bash("git log --oneline --graph -8"),
  ];
}

function upgrade({ manifest, test, upgrade: own }: Project): Move[] {
  return [
    { meanwhile: "echo 'book the room' >> draft.md" },
    [read(manifest), bash("git status --short")],
    write("UPGRADE.md", "1. Bump the version\n2. Run the tests\n"),
    ...own,
    bash(test),
    write("UPGRADE.md", "Done: nothing broke.\n"),
    ...run(`git diff ${manifest} > upgrade.patch && wc -l upgrade.patch`, "rm upgrade.patch UPGRADE.md"),
    ...run("git add -A -- . ':!draft.md' ':!NOTES.md' && git commit -qm Upgrade", "git reset --soft HEAD~1"),
    ...run("git commit -qm 'Upgrade the dependency'", "git show --stat HEAD", "git push origin HEAD"),
  ];
}

function cleanUp({ main, added, test, debug, probe, cleanUp: own }: Project): Move[] {
  return [
    [bash("git ls-files | head -50"), bash("grep -rln -i old . --exclude-dir=.git --exclude-dir=node_modules")],
    ...own,
    ...run("for n in 1 2 3; do git log -$n --oneline > report-$n.txt; done", "cat report-*.txt", "rm report-*.txt"),
    ...run("mkdir -p reports/unused && git ls-files > reports/unused/all.txt", "rm -r reports"),
    [write("a.txt", "one\n"), write("b.txt", "two\n"), write("c.txt", "three\n")],
    bash("rm -f a.txt b.txt c.txt"),
    ...run("rm -rf legacy", test, "git checkout HEAD -- legacy", "git rm -rq legacy"),
    ...run(`mkdir moved && git mv ${added} moved/`, `git mv moved/* ${added} && rmdir moved`),
    ...run(
      `sed -i.bak 's/note/remark/' ${main} && rm ${main}.bak`,
      `git diff ${main} | head`,
      `git checkout -- ${main} 2>&1 | tail -1`,
    ),
    ...run(`echo '${debug}' > ${probe.name}`, "git clean -n", `git clean -f ${probe.name}`),
    ...run(
      "git worktree add -q ../main-copy main",
      `diff -rq ../main-copy/legacy . | head -3`,
      "git worktree remove ../main-copy",
    ),
    ...run("git commit -qm 'Remove what is unused'", "git push", "git stash -q && git switch main && git pull -q"),
    ...run("git merge --ff-only discounts && git stash pop", "git branch -d discounts", "git status --short"),
  ];
}

export function dayIn(project: Project): [prompt: string, moves: Move[]][] {
  return [
    ["Add discount codes to the cart, on a branch, and push it.", feature(project)],
    ["Raise the rate to 21, then rebase onto main.", rebase(project)],
    ["Upgrade our dependency.", upgrade(project)],
    ["Clean up what is unused, and merge the branch locally.", cleanUp(project)],
  ];
}
