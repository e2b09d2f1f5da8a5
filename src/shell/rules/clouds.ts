import type { Pack } from "../analysis.ts";

export const INFRA: Pack = {
  "infra.destroy": {
    destructive: true,
    reason: "It destroys infrastructure, or the record of it.",
    alternative: "terraform plan -destroy",
    fits: ["terraform destroy|apply"],
    hits: ["terraform -chdir=prod destroy", "pulumi destroy -y"],
    misses: ["terraform plan -destroy"],
  },
  "infra.apply": {
    effect: "publish",
    broad: true,
    reason: "It changes infrastructure.",
    alternative: "terraform plan",
    fits: ["terraform apply"],
    hits: ["tofu apply -auto-approve", "ansible-playbook site.yml"],
    misses: ["ansible-playbook site.yml --check"],
  },
};

export const CLOUDS: Pack = {
  "cloud.delete": {
    destructive: true,
    reason: "It deletes cloud resources, or the data in them.",
    alternative: "aws s3 rm s3://BUCKET/PATH --recursive --dryrun",
    fits: ["aws s3 rm"],
    hits: ["aws ec2 terminate-instances --instance-ids i-1", "gcloud sql instances delete db"],
    misses: ["aws s3 rm s3://b/x --dryrun", "gcloud sql instances list"],
  },
  "cloud.deploy": {
    effect: "publish",
    broad: true,
    reason: "It deploys, or changes what runs in a cloud.",
    hits: ["vercel --prod", "aws lambda update-function-code --function-name f"],
    misses: ["aws lambda list-functions", "wrangler deploy --dry-run"],
  },
};
