// What kind of place a path is, from its text alone.
import { tmpdir } from "node:os";
import type { Place } from "./analysis.ts";
import { captured, isUnsure, listed } from "./marks.ts";

export type PathClass =
  | "stream"
  | "socket"
  | "disk"
  | "temp"
  | "generated"
  | "cache"
  | "project"
  | "dotenv"
  | "repository"
  | "hooks"
  | "startup"
  | "agent"
  | "credentials"
  | "home"
  | "system"
  | "unresolved";

const anyOf = (names: string[]): string => `(?:${names.join("|").replaceAll(".", "\\.").replaceAll("*", "[^/]*")})`;
const atStart = (names: string): RegExp => new RegExp(`^${anyOf(listed(names))}(/|$)`, "i");

/** One of the names, as a whole part of a path. File systems that ignore letter case are common. */
function anywhere(names: string): RegExp {
  // A name that starts with a star is an ending, and to look for that alone saves a search from each start.
  const endings = captured(listed(names), /^\*(.*)/);
  const wholes = listed(names).filter((name) => !name.startsWith("*"));
  const orEnding = endings.length > 0 ? `|${anyOf(endings)}` : "";
  return new RegExp(`(?:(?:^|/)${anyOf(wholes)}${orEnding})(?:/|$)`, "i");
}

const ALWAYS_GENERATED = anywhere(`node_modules bower_components __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox
  .nox .hypothesis .ipynb_checkpoints .venv .next .nuxt .output .svelte-kit .astro .angular .turbo .parcel-cache .vite
  .vitest .cache .nyc_output .docusaurus .expo .gradle .dart_tool .stack-work .zig-cache .eslintcache .stylelintcache
  .sass-cache .rollup.cache .swc .nx .eggs .coverage .coverage.* .DS_Store ._* Thumbs.db .phpunit.cache .phpunit.result.cache
  .pnpm-store .yarn/cache .terraform .terragrunt-cache .serverless .vercel/output .aws-sam cdk.out CMakeFiles CMakeCache.txt DerivedData nohup.out
  *.egg-info *.tsbuildinfo *.pyc *.pyo *.o *.obj *.class *.log *.log.[0-9] *.log\\x2a *.tmp *.swp *.orig *.rej *.bak *.pid *~
  *.tgz *.whl *.js.map *.css.map *.gcda *.gcno *.prof *.profraw *.cpuprofile coverage.out coverage.xml lcov.info junit.xml`);
/** Names that are output beside the sources, but may be code within them. */
const OUTPUT =
  anywhere(`dist dist-* build build-* _build .build out out-* target obj coverage htmlcov venv tmp temp .tmp _site
  cmake-build-* zig-out storybook-static playwright-report test-results Pods vendor/bundle bin/Debug bin/Release`);
const SOURCES = /(^|\/)(src|tests?|lib|scripts)\//;
const CACHES =
  atStart(`.cache/*[^/] .npm/_cacache .npm/_npx .npm/_logs Library/Caches/*[^/] .gradle/caches .m2/repository
  .cargo/registry go/pkg/mod .pnpm-store .yarn/cache Library/Developer/Xcode/DerivedData`);

const KEYS = anywhere(`.ssh .aws .gnupg .azure .kube .oci .password-store .netrc _netrc .pgpass .my.cnf .mylogin.cnf
  .git-credentials .pypirc .vault-token .s3cfg .boto .htpasswd id_rsa id_dsa id_ecdsa id_ed25519 id_*_sk *.p12 *.pfx *.jks
  *.keystore *.keytab *.p8 .authinfo* .pg_service.conf *.kdbx *.ppk *.keychain *.keychain-db credentials.json service-account*.json *-service-account.json
  client_secret*.json kubeconfig master.key wallet.dat`);
const PRIVATE_KEY = /\.key$|(key|priv|secret)[^/]{0,40}\.pem$/i;
/** A certificate is public, and by custom says in its name that it is one. */
const MAYBE_KEY = /(^|\/)(?![^/]{0,80}(cert|crt|chain|pub|root|\bca\b))[^/]{1,80}\.pem$/i;
const HOME_KEYS =
  atStart(`.npmrc .yarnrc.yml .docker .config/gcloud .config/gh .config/hub .config/glab-cli .config/doctl
  .config/op .config/rclone .config/sops .config/git/credentials .config/containers/auth.json .config/netlify .config/stripe
  .config/github-copilot .cargo/credentials* .gem/credentials .m2/settings*.xml .gradle/gradle.properties .terraformrc
  .terraform.d/credentials* .pulumi/credentials.json .composer/auth.json .fly .wrangler .databrickscfg .dbt/profiles.yml
  .huggingface/token .cache/huggingface/token .codex/auth.json .claude/.credentials.json .local/share/keyrings .mozilla
  .config/google-chrome .config/chromium Library/Keychains Library/Cookies Library/Application*Support/Google/Chrome
  .sentryclirc .msmtprc .kaggle .mc .bundle/config .nuget/NuGet/NuGet.Config .config/configstore .config/hcloud .config/argocd
  .config/ngrok .config/helm/registry .config/linode-cli .config/openstack .config/scw .config/pip/pip.conf .netlify .railway
  .*_history .env .env.* .secrets *.pem`);
/** No list of programs is complete, but most name the file that holds their key for what it is. */
const NAMED_KEY =
  /[/._-](tokens?|credentials?|secrets?|passwords?|(api|access)[_-]?keys?|auth)(\.(json|ya?ml|toml|ini|txt|conf|db|csv))?$/i;
const SYSTEM_KEYS = atStart(`/etc/shadow* /etc/gshadow* /etc/master.passwd /etc/ssl/private /etc/ssh/ssh_host_*_key
  /etc/mysql/debian.cnf /etc/letsencrypt /etc/kubernetes /etc/rancher /etc/wireguard /proc/*/environ /run/secrets /var/run/secrets`);
/** Kept beside keys, and no secret. */
const PUBLIC = /\/\.ssh\/(known_hosts(\.old)?|config|authorized_keys|allowed_signers)$|\/\.aws\/config$/;
/** Such as `id.pub`, `jwt-public.key`, `pubkey.pem` and `fullchain.pem`. */
const PUBLIC_KEY =
  /\.pub$|(^|\/)(?![^/]*(priv|secret))([^/]{0,80}[._-])?(pub(lic)?[._-]?(key|ring)?)(\.(key|pem|asc|gpg|kbx)){1,2}$|\/(publickey|(cert|chain|fullchain)\.pem)$/i;
const SAMPLES = /(^|\/)(fixtures?|testdata|__fixtures__|examples?|node_modules)\//;
const DOTENV =
  /(^|\/)(\.env(\.(?!example$|sample$|template$|dist$)[^/]+)?|\.envrc|\.dev\.vars|\.npmrc|\.?(secrets?|credentials)\.(ya?ml|toml|json|ini)|[^/]{1,40}\.tf(vars|state)|[\w-]{1,40}\.env)$/i;

const STARTUP = atStart(`.bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile
  .zlogin .zlogout .kshrc .cshrc .tcshrc .xprofile .xinitrc .pam_environment .config/fish .config/nushell .config/autostart
  .config/systemd .config/environment.d Library/LaunchAgents .gitconfig .config/git`);
const HOOKS = anywhere(".git/hooks .git/config .git/modules/*/hooks .git/modules/*/config .husky .githooks");
const STREAM = /^\/dev\/(null|zero|u?random|std(in|out|err)|tty|fd\/\d+)$/;
const TEMP =
  /^(\/private)?(\/tmp|\/var\/tmp|\/var\/folders\/[^/]+\/[^/]+\/T|\/dev\/shm|\/[A-Z]:\/Users\/[^/]+\/AppData\/Local\/Temp)(\/|$)/;
/** Where people keep their own files, outside the home folder. */
const DATA_DISK = /^\/(data\d*|Volumes|mnt|media|scratch|workspaces?|[D-Z]:)\/./;
const SYSTEM_ROOT = /^\/(|[A-Z]:|bin|boot|dev|etc(\/.*)?|home|lib|opt|sbin|srv|tmp|usr|usr\/local|var|var\/lib|Users)$/;

/** The rest of `path` below `folder`: empty for the folder itself, undefined outside it. */
export function below(folder: string, path: string): string | undefined {
  // Windows ignores letter case.
  if (folder[2] === ":" && path.toLowerCase().startsWith(folder.toLowerCase()))
    return /^(\/|$)/.test(path.slice(folder.length)) ? path.slice(folder.length + 1) : undefined;
  if (path === folder) return "";
  if (folder === "/") return path.slice(1);
  return path.startsWith(folder) && path[folder.length] === "/" ? path.slice(folder.length + 1) : undefined;
}

/** The folder that a path such as `x/*` empties, else the path. */
export function emptiedBy(path: string): string {
  if (!/[*?]/.test(path)) return path || "/";
  const parts = path.split("/");
  while (parts.length > 1 && /^\.?(\[[^\]]*\])?[*?]+(\.\*)?$/.test(parts.at(-1) ?? "")) parts.pop();
  return parts.join("/") || "/";
}

function classInAgentFolder(rest: string): PathClass | undefined {
  if (/^(auth\.json|models\.json|mcp-auth\.json|jev\/key$|jev\/(log|undo)(\/|$)|jev$)/i.test(rest))
    return "credentials";
  return /^(themes|sessions)(\/|$)/.test(rest) ? undefined : "agent";
}

function classInProject(rest: string, path: string): PathClass {
  if (HOOKS.test(rest)) return "hooks";
  if (/(^|\/)\.pi(\/|$)/i.test(rest)) return "agent";
  if (/(^|\/)\.git(\/|$)/i.test(rest))
    return /\.lock$|\/info\/exclude$|_EDITMSG$/.test(rest) ? "generated" : "repository";
  if (DOTENV.test(rest)) return "dotenv";
  const soundsLikeKey = KEYS.test(rest) || PRIVATE_KEY.test(rest);
  if (soundsLikeKey && !SAMPLES.test(rest) && !PUBLIC_KEY.test(path)) return "credentials";
  if (MAYBE_KEY.test(rest) && !SAMPLES.test(rest)) return "dotenv";
  if (/^backups?\//i.test(rest)) return "project";
  const output = OUTPUT.exec(rest);
  const generated = ALWAYS_GENERATED.test(rest) || (output && !SOURCES.test(rest.slice(0, output.index + 1)));
  return generated ? "generated" : "project";
}

function isKeyInHome(path: string, rest = ""): boolean {
  if (HOME_KEYS.test(rest)) return true;
  const isLoose = /^(\.|(Downloads\/|Desktop\/)?[^/]+\.\w+$)/.test(rest) && !SAMPLES.test(path);
  return isLoose && (NAMED_KEY.test(path) || MAYBE_KEY.test(path));
}

/** A home folder or a system folder is no project, even when Pi was started in it. */
export function hasProject({ root, home }: Place): boolean {
  return below(root, home) === undefined && !SYSTEM_ROOT.test(root);
}

export function isPublic(path: string): boolean {
  return PUBLIC.test(path) || PUBLIC_KEY.test(path);
}

function isTemp(path: string): boolean {
  if (TEMP.test(path)) return true;
  return tmpdir() !== "/" && below(tmpdir(), path) !== undefined;
}

/** Undefined for a path that is no device. */
export function deviceAt(path: string): "stream" | "socket" | "disk" | undefined {
  if (!path.startsWith("/dev/") || TEMP.test(path)) return undefined;
  if (STREAM.test(path)) return "stream";
  return /^\/dev\/(tcp|udp)\//.test(path) ? "socket" : "disk";
}

/** `path` is absolute and normal, and may hold globs. `foreign` is for a path on another machine. */
export function classOf(path: string, place: Place, foreign = false): PathClass {
  if (!path.startsWith("/")) return KEYS.test(path) ? "credentials" : "unresolved";
  const device = deviceAt(path);
  if (device) return device;
  const inAgent = foreign ? undefined : below(place.agentDir, path);
  const own = inAgent === undefined ? undefined : classInAgentFolder(inAgent);
  if (own) return own;
  const inProject = foreign || !hasProject(place) ? undefined : below(place.root, path);
  if (inProject !== undefined) return isUnsure(path) ? "unresolved" : classInProject(inProject, path);

  const inHome =
    below(place.home, path) ?? /^\/(?:root|(?:home|(?:[A-Z]:\/)?Users)\/[^/]+)(?:\/|$)(.*)/s.exec(path)?.[1];
  if (KEYS.test(path) || SYSTEM_KEYS.test(path)) return "credentials";
  if (HOOKS.test(path)) return "hooks";
  if ((inHome === undefined || inHome.startsWith("AppData/Local/Temp/")) && isTemp(path)) {
    const holds = (folder: string): boolean => !foreign && below(emptiedBy(path), folder) !== undefined;
    if (isUnsure(path)) return "unresolved";
    return holds(place.root) || holds(place.home) ? "system" : "temp";
  }
  if (PRIVATE_KEY.test(path) || DOTENV.test(path) || isKeyInHome(path, inHome)) return "credentials";
  if (foreign && /\/(node_modules|__pycache__|\.next|dist|build|coverage)(\/|$)/.test(path)) return "generated";
  if (inHome === undefined) return !foreign && DATA_DISK.test(path) ? "home" : "system";
  if (inAgent === undefined && /^\.pi(\/|$)/i.test(inHome)) return "agent";
  if (STARTUP.test(inHome)) return "startup";
  return CACHES.test(inHome) ? "cache" : "home";
}

/** Whether a file is by its name a list of variables, be it a template or the real one. */
export function isEnvironmentFile(path: string): boolean {
  return /(^|[\\/])(\.env[^\\/]*|[^\\/]+\.env|\.dev\.vars)$/.test(path);
}

/** Whether a file's name or place says that it holds secrets. */
export function holdsSecrets(path: string, place: Place): boolean {
  return isEnvironmentFile(path) || ["dotenv", "credentials"].includes(classOf(path, place));
}
