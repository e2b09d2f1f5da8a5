import { setImmediate as nextTurn } from "node:timers/promises";
import { shell } from "../../host/shell.ts";
import type { LocalPolicy, Place } from "../../shell/analysis.ts";

/** One of each everyday form. They are only analysed. */
const EVERYDAY = [
  "cd src && ls -la",
  "git status && git diff HEAD -- a.ts | head -20",
  'git add . && git commit -m "a"',
  'grep -rn "a" src --include="*.ts" 2>/dev/null | wc -l',
  "find . -name '*.ts' | xargs cat",
  "sed -i 's/a/b/' a.ts; awk '{ print $1 }' a.ts",
  "npm test 2>&1 | tail -5 || npx tsc",
  'for f in *.ts; do if [ -f "$f" ]; then echo "$(basename "$f")"; fi; done',
  "cat > a.txt <<'END'\na\nEND",
  "node -e 'console.log(1)'; python3 -c 'print(1)'",
  "mkdir -p /tmp/a && cp a.ts /tmp/a && rm -rf /tmp/a",
];

/** V8 compiles the analyser's code and patterns on first use, which would add up to 25 ms to a live call. */
export async function rehearse(place: Place, policy: LocalPolicy): Promise<void> {
  for (const command of EVERYDAY) {
    shell().analyseCommand(command, place, policy);
    await nextTurn();
  }
}
