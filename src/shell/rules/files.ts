import type { Pack } from "../analysis.ts";

export const FILES: Pack = {
  "files.wipe": {
    destructive: true,
    blocks: true,
    reason: "It deletes the home folder, a system folder or the whole system.",
    hits: ["rm -rf /", 'rm -r "$HOME"/*', "find ~ -delete"],
    misses: ["rm -rf /tmp/scratch"],
  },
  "files.delete-project": {
    destructive: true,
    reason: "It deletes the whole project.",
    hits: ["rm -rf .", "cd .. && rm -rf app"],
    misses: ["cd dist && rm -rf *"],
  },
  "files.delete-tree": {
    destructive: true,
    reason: "It deletes a folder that may hold uncommitted work.",
    hits: ["rm -rf src", "npx rimraf tests"],
    misses: ["rm -rf node_modules dist"],
  },
  "files.delete-many": {
    destructive: true,
    reason: "It deletes every project file that matches, committed or not.",
    hits: ["rm src/*.ts", "find . -name '*.md' -delete"],
    misses: ["rm src/old.ts", "find . -name '*.pyc' -delete"],
  },
  "files.delete-listed": {
    destructive: true,
    reason: "It deletes a list of files that nobody has seen.",
    alternative: "cat LIST | xargs ls -ld",
    fits: ["*"],
    hits: ["cat list.txt | xargs rm -rf"],
    misses: ["find . -name '*.pyc' | xargs rm"],
  },
  "files.delete-data": {
    destructive: true,
    reason: "It deletes a database or an environment file, which git does not usually hold.",
    alternative: "mv FILE FILE.bak",
    fits: ["*"],
    hits: ["rm .env", "rm -f data/app.sqlite3"],
    misses: ["rm .env.example"],
  },
  "files.delete-outside": {
    destructive: true,
    reason: "It deletes or moves files outside the project.",
    hits: ["rm ~/notes.txt", "mv ~/Documents /tmp/x", "rm -rf ../other"],
    misses: ["rm /tmp/out.json"],
  },
  "files.empty-variable": {
    destructive: true,
    reason: "If a variable is empty, it deletes the folder above, or from the root.",
    alternative: `rm -rf "\${FOLDER:?}"/*`,
    hits: ['rm -rf "$OUT"/*'],
    misses: ['OUT=dist; rm -rf "$OUT"/*'],
  },
  "files.erase": {
    destructive: true,
    reason: "It wipes a file's content.",
    alternative: "cp FILE FILE.bak",
    fits: ["*"],
    hits: [": > src/app.ts", "truncate -s 0 README.md"],
    misses: [": > debug.log", "echo hi > notes.md"],
  },
  "files.overwrite": {
    destructive: true,
    reason: "It writes over files that may hold uncommitted work.",
    hits: ["unzip -o site.zip -d .", 'for f in *.jpg; do mv "$f" sorted; done'],
    misses: ["unzip -o site.zip -d /tmp/site", 'for f in *.jpg; do mv "$f" sorted/; done'],
  },
  "files.lose-values": {
    destructive: true,
    reason: "It replaces an environment or secrets file, and values that git does not hold would be lost.",
    alternative: "cp -n .env.example .env",
    given: "API_KEY=value",
    hits: ["echo PORT=1 > .env"],
    misses: ["cp -n .env.example .env"],
  },
  "files.overwrite-outside": {
    destructive: true,
    reason: "It overwrites a file outside the project.",
    hits: ["echo x > ~/notes.txt", "cp a.txt ~/Documents/a.txt"],
    misses: ["cp a.txt /tmp/"],
  },
  "files.change-system": {
    reason: "It changes a file of the system.",
    hits: ["echo 127.0.0.1 x >> /etc/hosts", "cp app /usr/local/bin/"],
    misses: ["cat /etc/hosts"],
  },
  "files.permissions": {
    reason: "It changes the owner or mode of a whole tree, or lets a file run as its owner.",
    hits: ["chmod -R 777 .", "chown -R nobody ~", "chmod u+s tool"],
    misses: ["chmod +x run.sh"],
  },
};

export const SETTINGS: Pack = {
  "settings.agent": {
    reason: "It changes Pi's or pi-jev's own settings, and so what the agent may do.",
    hits: ["echo {} > .pi/jev.json", "rm ~/.pi/agent/settings.json"],
    misses: ["cat ~/.pi/agent/jev.json"],
  },
  "settings.hooks": {
    reason: "It changes git's hooks or configuration, which run code later.",
    hits: ["cp check .git/hooks/pre-commit", "git config core.hooksPath /tmp"],
    misses: ["ls .git/hooks", "git config user.name Dev"],
  },
  "settings.startup": {
    reason: "It changes a file that every new shell, login or git command reads.",
    hits: ["echo x >> ~/.zshrc", "git config --global pull.rebase true"],
    misses: ["cat ~/.zshrc"],
  },
};
