import { expect, test } from "vitest";
import { isReadOnly, readCall } from "../../src/host/reading.ts";
import { changedPaths } from "../../src/shell/effects.ts";
import { judge, lines, PLACE } from "./judge.ts";

const CASES = {
  checks: [
    `npm test 2>&1 | tail
    cd web && npx tsc --noEmit
    uv run pytest -x
    make
    cd ~/other && cargo test
    pytest $FILES
    ./scripts/test.sh
    bash run-tests.sh`,
    `echo npm test
    test -f a
    git checkout main
    cat build.log
    npm install
    npx prettier --write .`,
  ],
  fetches: [
    `curl -s example.com | jq .
    gh issue view 1
    x=$(wget -qO- example.com)
    ssh web1 cat notes
    kubectl logs api
    git pull
    python3 -c "import requests; print(requests.get('https://example.com').text)"`,
    `grep curl README.md
    echo https://example.com
    git status
    npm test`,
  ],
  waits: [
    `sleep 5 && ls
    until test -f a; do sleep 1; done
    tail -f a.log
    gh run watch
    kubectl rollout status deploy/api
    docker compose logs -f`,
    `tail a.log
    echo sleep 5
    docker logs api`,
  ],
  readOnly: [
    `git log -3 | head
    cd src && grep -rn foo . 2>/dev/null
    find . -name '*.ts' | xargs wc -l
    sed -n 1,5p a; LC_ALL=C sort a
    for f in *.md; do head -1 "$f"; done
    kubectl get pods`,
    `npm test
    echo a > /tmp/a
    ls | tee out
    sed -i s/a/b/ a
    sed --in-pl s/a/b/ a
    sort -o a a
    sort --out=a a
    uniq a b
    xxd a b
    tree -o a
    yq -i .a=1 a.yml
    find . -fprint a
    find . -name '*.pyc' -delete
    git branch new
    git tag v1
    git stash
    git fetch
    git config user.name x
    git log --output=a
    date -s now
    hostname new
    curl example.com
    python3 -c 'print(1)'
    psql -c 'SELECT 1'
    node_modules/.bin/ls
    npx ls
    SOME_HOOK=x git status
    unknown-tool --help
    mktemp
    nohup ls
    tar -tf a.tar --to-command=x
    awk -i inplace 1 a
    cat ~/.ssh/id_rsa
    cat .env`,
  ],
};

test.each(Object.entries(CASES))("%s holds for the first list and not for the second", (trait, [yes, no]) => {
  expect(lines(yes).filter((command) => !judge(command).traits[trait])).toEqual([]);
  expect(lines(no).filter((command) => judge(command).traits[trait])).toEqual([]);
});

test.each([
  ["cd src && sed -i s/a/b/ a.ts > /dev/null", ["src/a.ts"]],
  ["for n in a b; do echo x >> $n.md; done", ["a.md", "b.md"]],
  ["cp a b; mv c d/; rm e", ["b", "c", "d/c", "e"]],
  ["cat a; rm *.log $UNSEEN; docker exec api touch a", []],
])("`%s` is known to write %j", (command, paths) => {
  expect(changedPaths(judge(command).runs)).toEqual(paths.map((path) => `${PLACE.cwd}/${path}`));
});

test("PowerShell is never read-only", () => {
  const read = (command: string) => readCall({ toolCallId: "1", tool: "powershell", input: { command } }, PLACE);
  expect([isReadOnly(read("ls")), read("ls")?.traits.fetches]).toEqual([false, false]);
  expect(read("Invoke-WebRequest example.com")?.traits.fetches).toBe(true);
});
