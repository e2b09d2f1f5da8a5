// Commands that store a secret, each by itself. They are strings for the redactor.
import { expect, test } from "vitest";
import { Redactor } from "../../src/workers/redact/redactor.ts";

const P = "lantern0x";
const SPEC = { strict: false, custom: [], installKey: "k", exact: [], home: "/home/dev" };

function maskedIn(command: string): string[] {
  return new Redactor(SPEC, ["credentials"])
    .find(command, "command")
    .map(({ start, end }) => command.slice(start, end));
}

test.each([
  `gh secret set DB_PASSWORD --body ${P}`,
  `echo ${P} | vercel env add SERVICE production`,
  `aws ssm put-parameter --name /app/db --type SecureString --value ${P}`,
  `pulumi config set --secret db ${P}`,
  `netlify env:set X ${P} --secret`,
  `glab variable set X ${P} --masked`,
  `vault kv put secret/app db=${P}`,
  `aws configure set aws_secret_access_key ${P}`,
  `npm set //example.com/:_authToken ${P}`,
  `cargo login ${P}`,
  `poetry config pypi-token.pypi ${P}`,
  `dotenvx set DB_PASSWORD ${P}`,
  `ansible-vault encrypt_string ${P}`,
  `firebase functions:config:set stripe.key=${P}`,
  `gh secret set SLACK -b https://example.com/hooks/${P}`,
  `gh secret set X -b 'Test@${P}'`,
  `gh secret set X -b${P}`,
  `gh secret set X -b 'a$(${P}'`,
  `cat <<EOF | gh secret set X\n${P}\nEOF`,
  `echo ${P} | base64 | gh secret set X`,
  `echo ${P} \\\n  | gh secret set X`,
  `echo ${P} | pass insert -e a/b`,
  `K=${P}\ncurl \\\n -u "me:$K" example.com`,
  `K=${P}; gh secret set X \\\n --body "$K"`,
])("%j shows none of its value", (command) => expect(maskedIn(command)).toEqual([expect.stringContaining(P)]));

test.each([
  "vercel env add API_KEY production < key.txt",
  'git commit -m "Add secret store for the api keys"',
  "gcloud secrets create db --labels env=prod",
  "docker secret create site_key ./site.key",
  "aws secretsmanager put-secret-value --secret-id a --secret-string file://a.json",
  "gcloud config set project my-app-4f7a2c9e1b",
  "poetry config virtualenvs.in-project true",
  `bash -c 'gh secret set X -b "$(rm -rf src)"'`,
  `gh secret set X -b "'$(rm -rf src)'"`,
])("%j holds no value", (command) => expect(maskedIn(command)).toEqual([]));
