// How each program spells its name and its flags.
import { listed } from "./marks.ts";

export interface Grammar {
  /** Flags that take a value, which is then no operand and no flag. */
  valued: ReadonlySet<string>;
  /** Short flags whose optional value follows without a space. */
  glued: ReadonlySet<string>;
  /** Long flags have one dash, so there are no bundles. */
  oneDash: boolean;
  /** Takes `--har` for `--hard`. */
  abbreviates: boolean;
  caseless: boolean;
  /** Any long flag may be followed by `true` or `false`. */
  takesBooleans: boolean;
}

// biome-ignore format: one program, one line
const OTHER_NAMES: Readonly<Record<string, string>> = {
  docker: "podman nerdctl finch", "docker compose": "docker-compose podman-compose", kubectl: "oc k microk8s.kubectl",
  terraform: "tofu opentofu", python: "py pypy", node: "nodejs", mysql: "mariadb mycli", psql: "pgcli", sqlite: "sqlite3 duckdb litecli",
  mongosh: "mongo", "redis-cli": "valkey-cli keydb-cli", mysqladmin: "mariadb-admin", grep: "egrep fgrep zgrep ggrep",
  awk: "gawk mawk nawk", sed: "gsed", find: "gfind bfs", fd: "fdfind", rm: "grm", tar: "gtar bsdtar", make: "gmake", timeout: "gtimeout",
  sh: "bash zsh dash ksh ash mksh fish csh tcsh", fly: "flyctl", serverless: "sls", gradle: "gradlew", mvn: "mvnw", apt: "apt-get aptitude",
  dnf: "yum microdnf", nc: "ncat netcat", http: "https xh xhs", conda: "mamba micromamba", "manage.py": "django-admin", cdk: "aws-cdk",
  sequelize: "sequelize-cli", netlify: "netlify-cli ntl", firebase: "firebase-tools", vercel: "vc", rails: "rake", biome: "@biomejs/biome", tsc: "tsgo vue-tsc",
};

const USUAL = new Map(
  Object.entries(OTHER_NAMES).flatMap(([usual, others]) =>
    listed(others).map((other) => [other, listed(usual)] as const),
  ),
);

/** The words with the program under its usual name: no folder, version or `.exe`. */
export function usualWords([program = "", ...rest]: readonly string[]): string[] {
  const name = program
    .slice(program.lastIndexOf("/") + 1)
    .toLowerCase()
    .replace(/\.(exe|cmd)$|(?<=.)@[^@]*$|(?<=^(python|pypy|pip|ruby|perl|php))[\d.]+$|(?<=^(mkfs|newfs))[._].*/, "");
  return [...(USUAL.get(name) ?? [name]), ...rest];
}

// A key of several words holds from that subcommand on, in place of the program's own.
// biome-ignore format: one program, one line
const VALUED: Readonly<Record<string, string>> = {
  git: "-C -c --git-dir --work-tree --namespace --config-env",
  "git commit|git tag|git notes|git merge|git stash|git revert|git cherry-pick": "-m --message -F --file --author --date --trailer -X --strategy",
  "git log|git show|git diff|git shortlog|git rev-list": "-S -G -n -L --grep --author --since --until --format",
  "git grep": "-e -f -A -B -C -m", "git clean": "-e --exclude", "git push": "-o --push-option --repo --receive-pack --exec",
  "git checkout|git worktree": "-b -B --orphan", "git switch": "-c -C --create", "git restore": "-s --source", "git rebase": "-x --exec --onto -X",
  "git branch": "--contains --merged --no-merged --points-at --sort --format -u", "git clone": "-b --branch --depth -c --config -o -u", "git config": "-f --file --type",
  gh: "-R --repo -t --title -b --body -F --body-file -f --field --raw-field -X --method -H --header -q --jq --json -n --notes --input -L --limit --search",
  glab: "-R --repo -X --method -t --title -d --description -m --message",
  docker: "-H --host -c --context --config -l --log-level --format",
  "docker compose|docker stack": "-f --file -p --project-name --profile --env-file --project-directory -e --env -u --user -w --workdir --entrypoint --name --index --tail -t --rmi",
  "docker compose exec|docker compose run": "-e --env -u --user -w --workdir --index --entrypoint --name -v --volume -p --publish -l --label",
  "docker compose logs": "--tail -n --since --until", "docker compose rm": "--index",
  "docker run|docker exec|docker create|docker container": "-e --env -v --volume --mount -p --publish -u --user -w --workdir --name --network --net --entrypoint --env-file --platform -l --label -m --memory --cpus -h --hostname --restart --pid --device --cap-add --add-host --gpus --pull --volumes-from --security-opt --tmpfs --shm-size",
  kubectl: "-n --namespace --context --cluster --kubeconfig --user -s --server --token --as --as-group --request-timeout -v -o --output -l --selector -f --filename -k -c --container --field-selector --replicas --image -p --patch",
  "kubectl logs": "-n --namespace --context -c --container -l --selector --since --tail",
  helm: "-n --namespace --kube-context --kubeconfig -f --values --set --set-string --version --timeout -o --output --post-renderer",
  "helmfile|flux|argocd|velero|eksctl|kops|skaffold": "-n --namespace -e --environment -f --file --context --server --region --profile",
  aws: "--profile --region --output --query --endpoint-url --color --ca-bundle --cli-read-timeout --exclude --include",
  "gcloud|gsutil|bq": "--project --account --configuration --format --filter --zone --region --impersonate-service-account --command -h -o --project_id --location",
  az: "-n --name -g --resource-group --subscription -o --output --query", "heroku|fly": "-a --app -n -r --remote -c --config -C --command",
  "doctl|hcloud": "--context -t --access-token -o --output", pulumi: "-C --cwd -s --stack", "cdk|sam|serverless": "--profile -a --app -c --context --stage -s --region",
  "terraform|terragrunt": "-var -var-file -target -out -state -terragrunt-working-dir -working-dir",
  "ansible|ansible-playbook": "-i --inventory -m --module-name -a --args -u --user -e --extra-vars -l --limit -t --tags --private-key",
  npm: "--prefix -C -w --workspace --registry --tag --loglevel --cache --userconfig --location --access -c --call --package",
  pnpm: "-C --dir -F --filter --registry --tag --loglevel --reporter --package", yarn: "--cwd --registry --tag", bun: "--cwd -F --filter -e --eval -p --print",
  "npx|bunx|pnpx": "-p --package -c --call --prefix -w --workspace", "uv|uvx|pipx|poetry|pdm|hatch|pipenv": "-r -e --with --python -p --from --project --directory -C --group --extra --spec --package --env-file",
  go: "-o -C -tags -run -count -timeout -ldflags -gcflags -coverprofile", doppler: "-p --project -c --config --command", conda: "-n --name -p --prefix", pip: "-r --requirement -e --editable -c --constraint -i --index-url -t --target --prefix --root",
  cargo: "-p --package --manifest-path --features -F --target -j --config -Z --color", make: "-C --directory -f --file --makefile -I -o -W", mise: "-C --cd -E --env -j --jobs -o --output -t --tool -c --command",
  just: "-f --justfile -d --working-directory", task: "-d --dir -t --taskfile -o --output -C", mvn: "-f -pl -P -s -T -rf --file --projects", gradle: "-p -x --tests --project-dir --exclude-task",
  "turbo|nx|lerna": "--filter -F --scope -p --projects -t --target --targets", "apt|dnf|zypper|apk": "-o -c -t --repo --enablerepo", systemctl: "-H --host -M -t --type -p --property -n",
  sudo: "-u --user -g --group -h --host -p --prompt -C -D --chdir -R -T -U -r -t", "doas|pkexec|run0": "-u --user -C", "su|runuser|sg": "-c --command -s --shell -g -u",
  env: "-u --unset -C --chdir -S --split-string -P", timeout: "-s --signal -k --kill-after", nice: "-n --adjustment", ionice: "-c -n -p", stdbuf: "-i -o -e",
  time: "-f --format -o --output", watch: "-n --interval", flock: "-w --timeout -E -c --command", exec: "-a", caffeinate: "-t -w", "strace|ltrace": "-e -o -p -s -u",
  "dotenv|env-cmd": "-e -f -v -c", hyperfine: "-w --warmup -r --runs -p --prepare -s --setup -c --cleanup -n --export-json --export-markdown", "xvfb-run": "-s -n -f -e", script: "-c --command",
  xargs: "-I -J -n -P -L -d -a -E -s --max-args --max-procs --delimiter --arg-file", parallel: "-j --jobs -n -N -I -a --colsep -S",
  srt: "-s --settings -c --control-fd", sh: "-o -O --rcfile --init-file", python: "-c -m -W -X", node: "-e --eval -p --print -r --require --import --loader --input-type --env-file --run",
  "tsx|ts-node": "-e --eval -p --print --tsconfig", ruby: "-e -r -I -C", perl: "-e -E -I", php: "-r -d -f -c", "osascript|lua|rscript": "-e", read: "-d -p -t -n -N -u -i",
  ssh: "-b -B -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w", "scp|sftp": "-c -F -i -J -l -o -P -S -b", sshpass: "-p -f -d", nc: "-w -p -s -e -c -x --exec --sh-exec",
  rsync: "-e --rsh -f --filter --exclude --include --exclude-from --include-from --files-from --port --chmod --chown --rsync-path --link-dest --bwlimit --log-file -T --temp-dir -B --block-size -M --remote-option --backup-dir --suffix --partial-dir --compare-dest --copy-dest --timeout --contimeout --max-size --min-size --max-delete --password-file --out-format --log-file-format --info --debug --modify-window --compress-level --usermap --groupmap --address --iconv",
  curl: "-X --request -H --header -d --data --data-raw --data-binary --data-ascii --data-urlencode --json -F --form --form-string -T --upload-file -o --output --output-dir -u --user -A --user-agent -e --referer -b --cookie -c --cookie-jar -D --dump-header -w --write-out -m --max-time --connect-timeout --retry --retry-delay -x --proxy -K --config --url --cacert --cert -E --key --resolve -r --range -C --proto --max-redirs --unix-socket --trace --trace-ascii --stderr",
  wget: "-O --output-document -o -a -P --directory-prefix --post-data --post-file --body-data --body-file --method --header -U -T -t -i -e --timeout --tries", http: "-a --auth -o --output",
  psql: "-c --command -d --dbname -h --host -p --port -U --username -f --file -v --set -o --output -F -P -L", mysql: "-e --execute -h --host -P --port -u --user -D --database -S --socket --init-command",
  pg_dump: "-f --file -h -U -d -p", sqlite: "-cmd -c -s -init -separator -nullvalue", sqlcmd: "-Q -q -S -U -P -d -i", "clickhouse-client|clickhouse|cqlsh|cockroach|snowsql|snow|trino|usql|mysqlsh": "-q --query -e --execute -c -h --host -u --user -p -d --database -f --file --url",
  mongosh: "--eval -f --file --host --port -u --username -p --password --authenticationDatabase", "redis-cli": "-h -p -a -n -u -s -r -i --user --pass --pattern --eval", mysqladmin: "-h --host -u --user -P",
  grep: "-e --regexp -f --file -m --max-count -A -B -C -d -D --include --exclude --exclude-dir",
  "rg|ag|ack": "-e --regexp -f --file -m --max-count -A -B -C --context -g --glob --iglob -t --type -T --type-not -r --replace -j -M --max-depth --pre --sort --color",
  sed: "-e --expression -f --file", awk: "-F -v -f --file -e -i", "jq|yq": "-f --from-file --indent -L", "head|tail": "-n -c --lines --bytes", cut: "-d -f -c -b",
  sort: "-k -t -o --output -S -T --compress-program", uniq: "-f -s -w", "column|paste|join": "-s -d -c", "xxd|od|hexdump": "-l -s -c -g -N -n", "base64|shuf|iconv": "-o --output -w -n", diff: "-U -x --exclude -I", tree: "-L -I -P -o",
  fd: "-e --extension -t --type -E --exclude -d --max-depth -S --size", "cp|mv|ln|install": "-t --target-directory -S --suffix -m --mode -o -g", mkdir: "-m --mode", touch: "-d -t -r",
  truncate: "-s --size -r", shred: "-n -s", mktemp: "-p", tar: "-f --file -C --directory --exclude -T -X -I --strip-components", unzip: "-d -x -P", zip: "-x -P", patch: "-i --input -p -d -o", date: "-d --date -r -f",
  crontab: "-u", "pkill|killall": "-u -U", "vault|consul|nomad": "-address -namespace -field -format", rclone: "--config --exclude --include", "etcdctl": "--endpoints", alembic: "-c -x -n",
};

const GLUED: Readonly<Record<string, string>> = {
  sed: "-i",
  perl: "-i -M -m -F",
  ruby: "-i -F",
  mysql: "-p",
  mysqladmin: "-p",
  xargs: "-i",
  make: "-j -l -O",
  sbt: "-D -J",
  mvn: "-D",
  gradle: "-D -P",
};
const ONE_DASH = new Set(
  listed("terraform terragrunt packer go gofmt sqlite vault consul nomad xcodebuild java javac openssl migrate"),
);
const ABBREVIATES = new Set(listed("git rm cp mv sed sort tar chmod chown date wget"));
const CASELESS = new Set(["redis-cli", "diskutil"]);

let valued: Map<string, string> | undefined;
const grammars = new Map<string, Grammar>();

export function grammarOf(program: string, subcommand?: string, next?: string): Grammar {
  valued ??= new Map(
    Object.entries(VALUED).flatMap(([keys, flags]) => keys.split("|").map((key) => [key, flags] as const)),
  );
  const both = valued.has(`${program} ${subcommand} ${next}`)
    ? `${program} ${subcommand} ${next}`
    : `${program} ${subcommand}`;
  // Git's own flags end at the subcommand, and the same letters mean other things after it.
  const general = program === "git" && subcommand !== undefined ? "git *" : program;
  const key = valued.has(both) ? both : general;
  const grammar = grammars.get(key) ?? {
    valued: new Set(listed(valued.get(key) ?? "")),
    glued: new Set(Object.hasOwn(GLUED, program) ? listed(GLUED[program] as string) : []),
    oneDash: ONE_DASH.has(program),
    abbreviates: ABBREVIATES.has(program),
    caseless: CASELESS.has(program),
    takesBooleans: program === "npm" || program === "pnpm",
  };
  if (valued.has(program)) grammars.set(key, grammar);
  return grammar;
}
