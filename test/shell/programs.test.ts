// Programs and commands in these tests are strings for the analyser. None is ever run.
import { expect, test } from "vitest";
import { judge, PLACE } from "./judge.ts";

const TREE = "files.delete-tree";
const ruleOf = (command: string, code: string) => judge(command, {}, PLACE, code).rule;

test.each([
  ["#don't run twice\nimport shutil\nshutil.rmtree('src') #it's gone", TREE],
  ["#shutil.rmtree('src')\nprint(1)", "routine"],
  ["from shutil import rmtree as wipe\nwipe('src')", TREE],
  ["import shutil\ndef clean(d):\n    shutil.rmtree(d)\nclean('dist')\nclean(d='src')", TREE],
  ["import shutil\ndef clean(d='dist'):\n    shutil.rmtree(d)\nclean()", "routine"],
  ["import shutil\ndef clean(d='dist'):\n    shutil.rmtree(d)\nclean()\nlist(map(clean, ['a']))", "unresolved"],
  ["ROOT: Path = Path(__file__).resolve().parents[1]\nshutil.rmtree(path=ROOT / 'src')", TREE],
  ["d = 'src'\nshutil.rmtree(f'{d}/lib')", TREE],
  ["d = 'src'\nd = 'dist'\nshutil.rmtree(d)", "unresolved"],
  ["d = 'dist'\ndef f():\n    global d\n    d = input()\nshutil.rmtree(d)", "unresolved"],
  ["ds = ['dist']\nds.append(sys.argv[9])\nfor d in ds:\n    shutil.rmtree(d)", "unresolved"],
  ["shutil.rmtree('src' if len(sys.argv) > 1 else 'dist')", TREE],
  ["shutil.rmtree(sys.argv[1])", TREE],
  ["shutil.rmtree(tempfile.mkdtemp())", "unseen-code"],
  [
    "for root, _, names in os.walk('src'):\n    for n in names:\n        os.remove(os.path.join(root, n))",
    "files.delete-many",
  ],
  ["for p in Path('src').rglob('*.ts'):\n    p.unlink()", "files.delete-many"],
  ["names = ['src']\nnames.remove('src')", "unseen-code"],
  ["cmd = ['git', 'reset', '--hard']\nsubprocess.run(cmd, check=True)", "git.reset-hard"],
  ["def git(*args):\n    subprocess.run(['git', *args])\ngit('status')\ngit('clean', '-fd')", "git.clean"],
  ["def sh(c):\n    subprocess.run(shlex.split(c))\nsh('git ' + 'reset --hard')", "git.reset-hard"],
  ["subprocess.run('rm -r Music', shell=True, cwd=Path.home())", "files.delete-outside"],
  ["os.chdir('/tmp/work')\nshutil.rmtree('src')", "unseen-code"],
  ["SQL = 'DROP TABLE users'\nsqlite3.connect('a.db').execute(SQL)", "sql.drop"],
  ["print(1) ) (\nshutil.rmtree('src')", TREE],
  ["shutil.copy('a', os.path.expanduser('~/.zshrc'))", "settings.startup"],
  ["print('a'.replace('~/.zshrc', 'b'), {}.copy())", "unseen-code"],
  [`print(${"[".repeat(401)}${"]".repeat(401)})`, "limits.unread"],
  ["print(1))", "unseen-code"],
])("the Python program %j is %s", (code, rule) => {
  expect(ruleOf("python3 tools/a.py src", code)).toBe(rule);
});

test.each([
  ["//fs.rmSync('src')\nconsole.log(1)", "routine"],
  ["const q = (s) => s.replace(/`/g, '');\nfs.rmSync('src');\nconsole.log(`done`);", TREE],
  ["import { rmSync as wipe } from 'node:fs';\nwipe('src');", TREE],
  ["const { rmSync: wipe } = require('fs');\nwipe('src');", TREE],
  [
    "const dir: string = path.join(\n  process.cwd(),\n  'src',\n);\nawait rm(dir as string, { recursive: true });",
    TREE,
  ],
  [`fs.rmSync(\`$\{__dirname}/../src\`);`, TREE],
  ["fs.rmSync(__dirname + '/../dist');", "routine"],
  ["fs.rmSync(new URL('../src', import.meta.url));", TREE],
  ["fs.rmSync(process.argv[2] ?? 'dist');", TREE],
  ["['dist', 'src'].forEach((d) => fs.rmSync(d));", TREE],
  ["let d = 'dist';\nd += process.argv[9];\nfs.rmSync(d);", "unresolved"],
  ["const cmd = 'git reset --hard';\nexecSync(cmd, { stdio: 'inherit' });", "git.reset-hard"],
  ["const sh = (c) => execSync(c);\nfunction main() { sh('git clean -fdx'); }", "git.clean"],
  ["const flags = ['clean', '-fd'];\nspawnSync('git', flags);", "git.clean"],
  ["/git reset/.exec('git reset --hard');", "unseen-code"],
  ["const a = [...a, ...a, ...a];\nrun(a);\nrm(a);", "limits.unread"],
])("the JavaScript program %j is %s", (code, rule) => {
  expect(ruleOf("npx tsx tools/a.ts src", code)).toBe(rule);
});

test.each([
  ["ps -ef | grep '[n]ode' | grep -v grep | tr -s ' ' | cut -d' ' -f2 | xargs kill -9", true],
  ["kill $(ps aux | awk '/node/ {print $2}')", true],
  ["kill $(ps -C node -o pid=)", true],
  ["ids=$(pgrep node | head -5); echo found; for id in $ids; do kill $id; done", true],
  ["pkill -f 'node|vite'", true],
  ["ps aux | grep node | grep vite | awk '{print $2}' | xargs kill", false],
  ["ps aux | grep 'node server.js' | awk '{print $2}' | xargs kill", false],
  ["ps aux | grep node; kill $(cat app.pid)", false],
  ["ps aux | grep node; kill 4242", false],
  ["kill -0 $(pgrep node)", false],
])("`%s` ends Pi too: %s", (command, endsPi) => {
  expect(judge(command).rule === "system.kill-agent").toBe(endsPi);
});
