// Commands that are routine by their arguments alone. Rule packs come first, and the first pattern that fits wins.
import { PatternIndex } from "./pattern.ts";
import type { Routine } from "./survey.ts";

const NO_GIT_OUTPUT = "!--output|--ext-diff|--textconv|-O|--open-files-in-pager";
const CLOUD_VERBS =
  "!create|update|deploy|set|add*|remove*|start|stop|reset|restart|execute|invoke|submit|import|patch|enable|disable|resize|cp|mv";

/** `measures` only reads, and prints a plain word such as a number or a name. One pattern to a line. */
const ROUTINE: Readonly<Record<Routine | "measures", string>> = {
  measures: `
    whoami|nproc|uname|arch|id|logname|tty
    hostname $ !-F|--file|-b
    seq !-f|-s|--format|--separator
    uuidgen|getconf`,
  reads: `
    ps !*e*ww*|e|eww|auxe
    pgrep|pidof|pstree|lsof|free|uptime|w|who|groups|locale|lscpu|lsblk|lsusb|lspci|lsmod|vmstat|iostat|netstat|sw_vers|lsb_release|cal|expr|bc|yes|factor|tput|clear|jobs|dirs|nm|objdump|readelf|otool|size|findmnt|last|apropos|whatis|help|column|numfmt|zipinfo|tldr
    info !-o|--output|--init-file
    ss !-K|--kill|-D|--diag
    top -b|-l
    man !-P|--pager|-H|--html|-C|-l
    mount|ifconfig|history|sysctl $ !-a|--all|-c|-w|-p|--system
    ip a|addr|address|r|route|link|neigh $
    ip addr|address|route|link|neigh show|list|get
    getent hosts|passwd|group|services
    crontab -l $
    systemctl status|is-active|is-enabled|is-failed|list-*|show|cat
    service * status
    launchctl list|print
    journalctl !--vacuum-time|--vacuum-size|--vacuum-files|--rotate|--flush|--sync|--setup-keys
    dmesg !-c|-C|--clear|--read-clear|-n|-D|-E
    zfs|zpool|diskutil list|status|info|get
    git status|log|diff|show|blame|annotate|shortlog|whatchanged|grep|ls-files|ls-tree|rev-parse|rev-list|describe|cat-file|name-rev|merge-base|show-ref|show-branch|for-each-ref|count-objects|check-ignore|check-attr|diff-tree|diff-index|diff-files|range-diff|cherry|version|fsck|verify-commit|verify-tag ${NO_GIT_OUTPUT} !--lost-found
    git branch $ !--unset-upstream|-u|--set-upstream-to|--edit-description|-d|-D|-m|-M
    git branch -l|--list|--contains|--merged|--no-merged !-d|-D|--delete|-m|-M|-c|-C|-f
    git tag|remote|reflog|submodule|notes $
    git tag -l|--list|--contains|--points-at !-d|--delete
    git remote get-url
    git stash|worktree|notes|reflog list|show ${NO_GIT_OUTPUT}
    git reflog HEAD|main|master ${NO_GIT_OUTPUT}
    git submodule|lfs status|ls-files
    git config --get|--get-all|--get-regexp|-l|--list
    git config get|list
    git config *.* $ !--unset|--unset-all|--remove-section|-e|--edit
    git symbolic-ref * $ !-d|--delete
    docker inspect !-f|--format=*Env*
    docker ps|images|logs|version|info|top|stats|port|history|diff|events
    docker container|image|volume|network|context|system|buildx|service|node|stack ls|list|inspect|logs|df|ps|history|show|info
    docker compose ps|logs|ls|images|top|version|port
    kubectl config get-contexts|current-context|get-clusters
    kubectl config view !--raw|--flatten
    npm|pnpm|yarn|bun ls|list|ll|why|explain|root|prefix|bin|help|licenses|query
    npm|pnpm|yarn pkg|config get !*auth*|*oken*
    jj|hg|svn|sl status|st|log|diff|show|blame|annotate|info|root !--config|--tool|--diff-cmd
    bun pm ls|bin|hash
    mise tasks $
    mise tasks ls|info|deps
    mise doctor|outdated
    pip list|show|freeze|check
    uv pip list|show|freeze|tree|check
    brew list|ls|deps|leaves|config|doctor
    apt|dnf|apk|snap|flatpak|conda|gem list|show|info|policy
    apt-cache show|search|policy|depends|madison
    dpkg -l|-L|-s|-S|--list
    dpkg-query|pkg-config
    rpm -q !--pipe|--eval|-E
    pacman -Q
    go version|list|doc !-toolexec|-mod
    go env !-w|-u
    rustup show
    rustup toolchain|target|component list
    nvm|pyenv|rbenv|asdf|mise|fnm|volta ls|list|current|versions|version|which
    node|npm|pnpm|yarn|bun|ruby|perl|php|tsc|gcc|clang -v $
    rustc|cargo|psql|ssh -V $
    java|javac -version $
    terraform|helm|kubectl|pulumi|gcloud|az|kustomize|deno|kind|minikube version
    pm2 list|ls|status|logs|show|describe
    openssl x509 -noout !-out
    openssl version|rand|dgst|sha256 !-out|-writerand`,
  queries: `
    git ls-remote !--upload-pack|-u|--exec
    git remote show
    gh|glab pr|mr|issue|run|repo|release|workflow|gist|label|cache|ci|project|ruleset list|ls|view|status|diff|checks|watch !-w|--web
    gh secret|variable|extension list
    gh search|status
    gh|glab auth status !-t|--show-token
    gh|glab api !-X|--method|-f|-F|--field|--raw-field|--input
    gh|glab api -X|--method=GET !-F|--field|--input
    kubectl get|describe|logs|top|explain|api-resources|api-versions|cluster-info|events|wait|diff !--raw|--output-directory
    kubectl rollout status|history
    kubectl auth can-i|whoami
    helm list|ls|status|history|search|show
    helm repo list
    flux|argocd|velero|eksctl|kops|kind|minikube get|status|logs
    argocd app list|get|diff|history
    aws * describe-*|list-*|head-*|lookup-*|filter-log-events|validate-template|get-caller-identity|get-log-events|get-bucket-*|get-metric-*|get-cost-*|get-*-tagging|get-function|get-policy*|get-role*|get-user|get-queue-*|wait
    aws s3 ls
    aws dynamodb scan|query|get-item
    aws logs tail
    aws configure list|list-profiles
    gcloud ** list|describe|get-iam-policy|get-value ${CLOUD_VERBS}
    gcloud ** logging|logs read|tail
    gcloud storage ls|du
    gsutil ls|du|stat
    bq ls|show
    az ** list|show|list-* ${CLOUD_VERBS}
    doctl|hcloud|linode-cli ** list|ls|get|describe ${CLOUD_VERBS}
    heroku logs|ps|apps|releases|status|addons|apps:info|pg:info $
    fly|vercel|netlify|railway|wrangler status|logs|ls|list|whoami|inspect|releases
    fly apps|machine|machines|volumes|secrets list
    rclone ls|lsd|lsl|lsf|size|about
    npm|pnpm|yarn view|info|show|search|outdated|whoami|ping
    npm|pnpm|yarn audit $ !--fix
    brew info|search|outdated
    apt|dnf|cargo|gem search
    pip index`,
  downloads: `
    dig|nslookup|host|ping|traceroute|whois|pg_isready
    git fetch !--upload-pack|-u|--update-head-ok !+*|*:*`,
  rehearses: `
    git clean|rm|add|push|prune|mv -n|--dry-run !--no-dry-run|--receive-pack|--exec
    git filter-repo --analyze
    gsutil rsync -n
    brew cleanup|autoremove|uninstall|upgrade -n
    terraform|terragrunt plan|show|providers|graph
    terragrunt run-all|run plan
    terraform state|workspace list|show
    terraform output * !*secret*|*password*|*token*|*key*
    pip|apt|brew|npm|cargo|composer install|remove|purge|upgrade|update|uninstall|autoremove|prune|cleanup|add --dry-run|--simulate
    apt install|remove|purge|upgrade|autoremove -s
    pulumi preview|about|whoami
    pulumi stack ls|history
    cdk synth|synthesize|diff|ls|list|doctor
    ansible-playbook --syntax-check|--list-tasks|--list-hosts|--list-tags
    ansible-inventory --list|--graph
    helm template !--post-renderer
    helm diff|get !--post-renderer !values|all
    kustomize build !--enable-exec|--enable-alpha-plugins
    kubectl kustomize !--enable-exec|--enable-alpha-plugins
    docker compose config
    redis-cli ping|get|mget|keys|scan|info|dbsize|ttl|pttl|type|exists|strlen|hget|hgetall|hkeys|hlen|hmget|lrange|llen|lindex|smembers|scard|sismember|zrange|zcard|zscore|xlen|xrange|xinfo|memory|time
    redis-cli --scan|--bigkeys|--stat $
    redis-cli config get !*pass*|*auth*
    az ** what-if
    az webapp log tail|show
    redis-cli slowlog|client get|list
    mysqladmin status|ping|version|processlist|variables $
    prisma migrate status|diff !--shadow-database-url
    alembic current|history|heads|show|check|branches
    flyway|liquibase|dbmate|goose|sqlx|atlas info|status|validate|history
    manage.py showmigrations|sqlmigrate|diffsettings|show_urls
    rails routes|about|stats|db:migrate:status|db:version $
    artisan route:list|migrate:status|about|list
    knex|sequelize|typeorm migrate:status|migrate:list|db:migrate:status|migration:show
    sqlx migrate info
    diesel migration list|pending`,
  checks: `
    tsc|eslint|oxlint|stylelint|jest|vitest|mocha|ava|tap|jasmine|karma|knip|depcheck|madge|publint|attw|svelte-check|markdownlint|markdownlint-cli2|cspell|commitlint|tsup|esbuild|rollup|webpack|swc|babel|tsdown|size-limit
    biome|ultracite check|lint|ci
    rspack|rsbuild|rolldown|unbuild|microbundle|xo|standard|tsd|type-coverage|dependency-cruiser|depcruise|pyrefly|deptry|lint-imports|pip-audit|gosec|revive|errcheck|deadcode|zizmor|rumdl|swift-format|srb|erb_lint
    prek run
    nix flake check
    prettier -c|--check|-l
    playwright|cypress test|run
    vite|next|nuxt|nuxi|astro|ng|remix|gatsby|parcel|docusaurus|react-scripts|vue-cli-service|svelte-kit|storybook|mkdocs|hugo|jekyll|mdbook|expo build|lint|test|check|typecheck
    node|tsx --test|--check|-c
    deno test|check|lint|bench
    pytest|py.test|unittest|doctest|py_compile|compileall|mypy|pyright|basedpyright|pylint|flake8|pycodestyle|pydocstyle|pyflakes|bandit|tox|nox|pyproject-build|sphinx-build|vulture|codespell
    ruff check
    ty|twine check
    coverage report|html|xml|json
    coverage run pytest|unittest -m
    manage.py test|check
    uv|poetry|pdm|hatch build|check|test
    pre-commit run
    cargo build|b|check|c|test|t|clippy|bench|doc|nextest|audit|deny|llvm-cov|tarpaulin|insta|miri !--config
    cargo +* build|check|test|clippy|bench|doc|miri !--config
    go build|test|vet !-exec|-toolexec|-vettool
    golangci-lint run|fmt
    staticcheck|govulncheck|gotestsum|rustc|gcc|g++|cc|c++|clang|clang++|clang-tidy|cppcheck|javac|kotlinc|swiftc|ghc|nasm|ctest|swiftlint|ktlint|detekt|checkstyle
    cmake !-E|-P|--install !install|deploy|publish|upload
    meson setup|compile|test
    bazel|bazelisk|buck2 build|test|query|coverage
    dotnet|swift|zig|stack|cabal|dune|flutter|dart|lein|crystal|gleam|elm build|test|analyze|check|make !install|deploy|publish
    xcodebuild ** build|test
    mix test|compile|credo|dialyzer
    rspec|rubocop|standardrb|brakeman|phpunit|pest|phpstan|psalm|phpcs
    rails test|test:*|spec|rubocop|zeitwerk:check !db:*
    rails $
    artisan test
    ruby -c
    php -l
    shellcheck|hadolint|yamllint|actionlint|tflint|tfsec|checkov|ansible-lint|cfn-lint|kubeconform|kube-linter|bats|vale|typos|semgrep
    sqlfluff|buf|helm lint|build
    terraform|packer|prisma|sam|composer validate
    docker build !--push !--output|-o=*registry*|*push*
    docker buildx|compose|image build !--push !--output|-o=*registry*|*push*`,
  works: `
    git add|commit|mv|merge|cherry-pick|revert|am|apply|init|bisect|format-patch|fsck|sparse-checkout|notes|help|archive !--unsafe-paths|--template|--remote|--exec
    git pull|clone !--upload-pack|-u|-c|--config|--template|-f|--force !ext::*
    git switch|checkout !-B|-C|--force-create|--pathspec-from-file|--ours|--theirs|-p|--patch
    git branch|tag !-f|--force|-M|-C
    git restore -S|--staged
    git reset !--merge
    git read-tree * $ !-u|-m|--reset|--empty
    git rm --cached
    git stash $
    git stash push|save|pop|apply|branch|create
    git rebase --continue|--abort|--quit
    git worktree add|prune|remove|lock|unlock
    git remote add|update|prune
    git submodule update|init|sync !-f|--force
    git lfs pull|fetch|track
    git config user.name|user.email|pull.rebase|pull.ff
    git gc|maintenance $
    gh pr checkout !-f|--force
    gh run|release download
    gh repo clone
    npm|pnpm|yarn|bun install|i|ci|clean-install|dedupe|prune|rebuild $
    yarn $
    npm|pnpm|yarn|bun pack
    npm init|version $
    npm cache verify|ls
    pip install -r|--requirement|-e|--editable $ !-i|--index-url|--extra-index-url !-r|--requirement|-e|--editable=*://*
    pip install .|.[* $
    uv pip install -r|-e $
    uv pip compile|sync
    uv|poetry|pdm|pipenv|rye|pixi sync|install|lock|venv|tree|show|export
    venv|virtualenv !--clear
    json.tool|timeit !*import*|*(*
    bundle|composer|pod install|check|list|show|outdated|dump-autoload
    bundle $
    cargo fmt|fix|clean|fetch|tree|metadata|update|generate-lockfile|expand|package !--config
    cargo run $ !--config
    cargo +* fmt
    go fmt|generate|fix
    go mod tidy|download|verify|vendor|graph|why
    go tool cover
    go clean !-modcache|-i
    dotnet restore|format|clean
    mix format|deps.get|deps.compile
    dart|flutter format|clean|doctor
    dart|flutter pub get
    zig|deno|terraform|terragrunt|buf|packer|gleam fmt|format|hclfmt|generate
    terraform init !-migrate-state|-force-copy
    prettier|biome|oxfmt|golines|gci|mockgen|dprint|black|isort|ruff|autopep8|yapf|gofmt|gofumpt|goimports|rustfmt|clang-format|shfmt|stylua|swiftformat|taplo|php-cs-fixer|pint|scalafmt|typedoc|tailwindcss|postcss|sass|protoc|cloc|tokei|scc|graphql-codegen|lint-staged|sort-package-json
    vite $
    vite|next|nuxt|astro|ng dev|preview|start|serve|sync
    wrangler dev !--remote|-r
    wrangler pages dev !--remote
    wrangler types
    changeset status
    mise install $
    playwright show-report
    prisma|drizzle-kit|sqlc|templ generate|format|fmt
    manage.py makemigrations|runserver
    helm package|dependency|dep
    helm repo update
    nvm|fnm use
    docker compose up|start|stop|restart|pull|down !-V|--renew-anon-volumes|--rmi !-f|--file|-p|--project-name|--profile|--env-file=*prod*
    docker pull`,
};

const TRAITS: Readonly<Record<"fetches" | "waits", string>> = {
  fetches: `
    gh|glab|aws|gcloud|gsutil|az|lynx|w3m|links|elinks|fetch|aria2c|yt-dlp|grpcurl|websocat|rclone
    iwr|irm|invoke-webrequest|invoke-restmethod
    git clone|pull|fetch|ls-remote`,
  waits: `
    gh run|pr watch|checks
    gh --watch
    kubectl wait|rollout !restart|undo|history
    kubectl -w|--watch
    kubectl|docker|journalctl|heroku ** logs -f|--follow
    journalctl -f|--follow
    docker|aws ** wait
    start-sleep|wait-on|wait-for-it|wait-for-it.sh|inotifywait|fswatch`,
};

function indexOf<Kind extends string>(table: Readonly<Record<Kind, string>>): PatternIndex<Kind> {
  return new PatternIndex(() =>
    Object.entries<string>(table).flatMap(([kind, lines]) =>
      lines
        .trim()
        .split("\n")
        .map((line) => [line.trim(), kind as Kind] as const),
    ),
  );
}

export const ROUTINE_PATTERNS: PatternIndex<Routine | "measures"> = indexOf(ROUTINE);
export const TRAIT_PATTERNS: PatternIndex<"fetches" | "waits"> = indexOf(TRAITS);
