// The flags that make a program rehearse. A program that is not listed lacks such a flag, or ignores it.
import type { Arguments } from "./arguments.ts";
import { listed } from "./marks.ts";
import { matches, PatternIndex } from "./pattern.ts";

const REHEARSALS: Readonly<Record<string, string>> = {
  "git clean|rm|push|prune|reflog": "-n --dry-run",
  "git filter-repo": "--dry-run",
  pulumi: "--preview-only",
  "ansible-playbook": "--check -C",
  puppet: "--noop",
  "aws s3 cp|mv|rm|sync": "--dryrun",
  "aws ec2": "--dry-run",
  "az storage|webapp ** delete-batch|upload-batch|up": "--dryrun",
  "gcloud storage rsync": "--dry-run",
  "rclone|restic|borg|s3cmd": "-n --dry-run",
  "s5cmd|mc|azcopy|kubectl|helm|istioctl|kubeadm|semantic-release|release-it|gradle": "--dry-run",
  "wrangler|firebase deploy|publish": "--dry-run",
  "supabase db push": "--dry-run",
  "docker compose": "--dry-run",
  "argocd app sync": "--dry-run",
  "eksctl create": "--dry-run",
  "flux uninstall": "--dry-run",
  "manage.py migrate": "--plan --check",
  "artisan migrate": "--pretend",
  "alembic upgrade": "--sql",
  "flask db upgrade": "--sql",
  "console doctrine:migrations:migrate": "--dry-run",
  "atlas|sqlx ** apply|run": "--dry-run",
  "npm publish|unpublish|install|i|add|update|up|uninstall|remove|rm|un": "--dry-run",
  "pnpm|bun|cargo|poetry|uv|deno|jsr publish": "--dry-run",
  "yarn npm publish": "--dry-run",
  "dart|flutter pub publish": "-n --dry-run",
  "mix hex.publish": "--dry-run",
  "pip|bun|brew|conda|zypper|composer ** install|add|upgrade|update|remove|autoremove|require": "--dry-run",
  "uv pip": "--dry-run",
  "apt|apk": "--dry-run --simulate",
};

const PATTERNS = new PatternIndex(() => Object.entries(REHEARSALS));

export function isRehearsal(program: string, args: Arguments): boolean {
  return PATTERNS.for(program).some(([pattern, flags]) => matches(pattern, args) && args.rehearses(listed(flags)));
}
