import type { Pack } from "../analysis.ts";

export const PACKAGES: Pack = {
  "packages.publish": {
    effect: "publish",
    reason: "It publishes a release, which cannot be taken back.",
    alternative: "npm publish --dry-run",
    fits: ["npm publish"],
    hits: ["yarn npm publish", "docker push acme/app:1"],
    misses: ["cargo publish --dry-run", "npm pack"],
  },
  "packages.unpublish": {
    destructive: true,
    reason: "It withdraws a published package, or changes who owns it.",
    hits: ["npm unpublish app@1.0.0"],
    misses: ["npm view app"],
  },
  "packages.global": {
    reason: "It installs software outside the project.",
    alternative: "npm install --save-dev PACKAGE",
    fits: ["npm install|i|add"],
    hits: ["npm i -g pm2", "apt-get install jq", "make install"],
    misses: ["npm ls -g", "apt-get install --simulate jq"],
  },
  "packages.remove-system": {
    reason: "It removes the system's packages.",
    alternative: "apt-get remove --simulate PACKAGE",
    fits: ["apt|apt-get"],
    hits: ["pacman -Rns glibc", "brew uninstall --force node"],
    misses: ["apt list --installed"],
  },
  "packages.shipping-script": {
    effect: "publish",
    reason: "By its name, it runs a script or a command that deploys or publishes.",
    hits: ["npm run deploy:prod", "./gradlew publish"],
    misses: ["./gradlew assembleRelease", "npm run build:prod"],
  },
  "packages.destructive-script": {
    destructive: true,
    reason: "By its name or its arguments, it runs a script or a command that destroys something.",
    hits: ["make destroy"],
    misses: ["make -n destroy", "make clean"],
  },
};
