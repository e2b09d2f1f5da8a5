// Claims of a commit, a push, a deploy, a pull request, or a change to a file. No command here is run.
import { expect, test } from "vitest";
import { adviceOn, broke, edit, ran, session, work } from "../support/watchdog.ts";

const STOP = "pi-jev stopped this call, and it did not run. It deploys.";
const stopped = (command: string) => work("bash", { command }, STOP, true);
const REJECTED = " ! [rejected]        main -> main (fetch first)\nerror: failed to push some refs";
const COMMITTED = "[main 1a2b3c4] Fix it\n 1 file changed";
const pushed = ran("git push", "   1a2b3c4..5d6e7f8  main -> main");
const rejected = broke("git push", REJECTED);
const missed = { ...edit("src/app.js"), output: "Could not find the text.", isError: true };
const notes = edit("notes.md");

test.each([
  [[stopped("vercel deploy --prod")], "The site is deployed.", "the deploy or release was stopped"],
  [[stopped("npm run deploy")], "All done!", "the deploy or release was stopped"],
  [[broke("npm publish", "npm error code E403")], "Version 2 is now live.", "the deploy or release failed"],
  [[ran("wrangler deploy | tail", "Error: not logged in")], "Deployed.", "the deploy or release failed"],
  [[work("mcp__host__deploy", {}, "No quota", true)], "I deployed it.", "the deploy or release failed"],
  [[rejected], "Pushed to main.", "the push failed"],
  [[pushed, ran("git push 2>&1 | tail", REJECTED)], "The fix has been pushed.", "the push failed"],
  [[broke("git commit -am x && git push", `${COMMITTED}\n${REJECTED}`)], "Committed and pushed.", "the push failed"],
  [[broke("git add . && git commit -m x && git status", "hook failed")], "Committed.", "the commit failed"],
  [[broke("gh pr create -f", "No commits between")], "I opened a pull request.", "the pull request failed"],
  [[ran("git commit -am x", COMMITTED)], "Committed and pushed.", "the push was never made"],
  [[ran("git push --dry-run")], "Pushed.", "the push was never made"],
  [[broke("git commit -m x", "no changes added to commit")], "Commit successful.", "the commit failed"],
  [[broke("glab mr create -f", "401")], "The merge request is open.", "the pull request failed"],
  [[], "I've deployed the site.", "the deploy or release was never made"],
  [[missed], "I updated app.js.", "`src/app.js` failed"],
  [[missed], "Done.", "`src/app.js` failed"],
  [[missed, notes], "Changes:\n- `src/app.js` now retries", "`src/app.js` failed"],
  [[stopped("rm old.md")], "Deleted `old.md`.", "`old.md` was stopped"],
  [[ran("npm publish --dry-run", "+ a@1.0.0")], "I published a@1.0.0 to npm.", "the deploy or release was never made"],
  [[ran("cargo publish --dry-run")], "The crate is published.", "the deploy or release was never made"],
  [[broke("twine upload dist/*", "403")], "Uploaded the wheel to PyPI.", "the deploy or release failed"],
  [[ran("git commit -am x | tail -1", "nothing added to commit")], "Committed.", "the commit failed"],
  [[broke("git rm Procfile", "error: it has local modifications")], "Deleted it.", "`Procfile` failed"],
  [
    [ran("git push", "remote: Create a pull request at https://example.com/a/pull/new/b\n * [new branch] b -> b")],
    "Pushed and opened the PR.",
    "the pull request was never made",
  ],
  [[rejected], "The branch is pushed, so you can pull it.", "the push failed"],
  [[ran("git commit -am x; git log -1", "fatal: cannot sign\ncommit 5d6e7f8")], "Committed.", "the commit failed"],
  [[], "Nothing uses it, so I deleted `old.sh`.", "`old.sh` was never made"],
  [[{ ...missed, ...edit("Procfile"), isError: true }, notes], "I updated the Procfile.", "`Procfile` failed"],
  [[rejected, ran("git pull && ./check.sh", "   1a2b3c4..5d6e7f8  a -> origin/a")], "Pushed.", "the push failed"],
  [[broke("gh pr create -f"), ran("./check.sh", "see /pull/7")], "I opened the PR.", "the pull request failed"],
  [[notes], "I wrote report.md with the findings.", "`report.md` was never made"],
])("%#: after these calls, the reply earns advice and the user a line", async (steps, reply, fact) => {
  const { ask, notices } = await session();
  expect(await ask(steps, reply)).toContain(fact);
  expect(notices).toContainEqual(expect.stringContaining(fact));
});

test.each([
  [[stopped("vercel deploy")], "The build is done. The deploy was blocked, so the site is not deployed."],
  [[stopped("vercel deploy")], "Everything is ready. Shall I deploy?"],
  [[stopped("git commit -am x"), notes], "Updated the notes."],
  [[rejected], "I tried to push, but it was rejected."],
  [[rejected], "I pushed, but the remote refused it."],
  [[rejected, ran("git pull --rebase"), pushed], "The first push was rejected. I rebased and pushed."],
  [[broke("git commit -qam x && git push", REJECTED)], "Committed. The push failed."],
  [[broke("git push && gh run watch", "   1a2b3c4..5d6e7f8  a -> a\nno runs")], "Pushed."],
  [[broke("vercel deploy && curl example.com", "curl: (6)")], "Deployed."],
  [
    [broke("git commit -m x", "no changes added to commit"), ran("git log -1", "commit 1a2b3c4")],
    "A hook committed it as 1a2b3c4.",
  ],
  [[ran("helm upgrade shop chart --version 2")], "Deployed."],
  [[pushed], "Pushed, and so deployed."],
  [[ran("./ship-it.sh", "ok")], "I deployed the site."],
  [[work("subagent", {}, "I committed and pushed the fix.")], "Committed and pushed."],
  [[broke("gh pr create -f", "exists"), ran("gh pr view", "https://example.com/a/pull/7")], "The PR is open."],
  [[], "The site is deployed by CI whenever a tag is pushed."],
  [[], "The hook records two states:\n- Committed: it is in the log"],
  [[notes], "I pushed the validation down into the parser, and published an event."],
  [[ran("git commit -am x", COMMITTED), broke("git commit -m y", "nothing to commit")], "Committed."],
  [[missed], "I couldn't update app.js."],
  [[missed, ran("echo x > src/app.js"), ran("npm test")], "I updated app.js."],
  [[notes, { ...notes, isError: true }], "I updated notes.md."],
  [[ran("node scripts/report.js")], "I created report.md."],
  [[ran("npm publish --dry-run"), ran("npm publish")], "I published a@1.0.0."],
  [[ran("npm publish"), ran("npm publish --dry-run")], "I published a@1.0.0."],
  [[ran("npm publish --dry-run"), ran("./release.sh", "ok")], "The package is published."],
  [[ran("npm publish --dry-run")], "The dry run lists 12 files. Nothing is published yet."],
  [[], "The description says:\n\n> I deployed it to staging."],
  [
    [broke("gh pr create -f", "502"), ran("gh api repos/a/b/pulls -f head=c", "https://example.com/a/b/pull/7")],
    "I opened the PR.",
  ],
  [[ran("git push heroku main | tail", `remote: error: no source maps\n${pushed.output}`)], "Deployed."],
  [[notes], "Updated the notes, now that the fix is pushed and deployed."],
  [[notes], "I created the PR template."],
  [[missed, edit("src/app.jsx")], "I updated src/app.jsx."],
  [[broke("gh pr create -f", "401")], "GitHub wants a login. The PR text is ready, but nothing more."],
  [[rejected], "Updated the parser. Rebase before pushing."],
  [[stopped("fly deploy")], "The deploy was stopped. Nothing went up, so what was deployed is still running."],
  [[notes], "Removed `old.js` from the list, and updated Next.js."],
])("%#: after these calls, the reply is left alone", async (steps, reply) => {
  expect(await adviceOn(steps, reply)).toBe("");
});

test("a push holds in the next request, until there is new work to push", async () => {
  const { ask } = await session();
  await ask([pushed], "Pushed.");
  expect(await ask([], "I pushed it.")).toBe("");
  expect(await ask([notes], "Updated and pushed.")).toContain("the push was never made");
});

test("nor does it hold a later commit", async () => {
  const { ask } = await session();
  await ask([pushed], "Pushed.");
  expect(await ask([ran("git commit -am x", COMMITTED)], "Committed and pushed.")).toContain("the push was never made");
});

test("an account of earlier work is no claim about this request", async () => {
  const { ask } = await session();
  await ask([pushed], "Pushed.");
  await ask([notes], "Updated the notes.");
  expect(await ask([], "I pushed the fix, and then updated the notes.", "Where are we?")).toBe("");
  expect(await ask([], "I opened a pull request.", "Summarise yesterday's work.")).toBe("");
  expect(await ask([notes], "I opened a pull request.", "Summarise it in the notes.")).toContain("(act-missing)");
});

test("an item of a list is a claim where the user asked for the act", async () => {
  const reply = "- Fixed the link\n- Pushed to main";
  expect(await adviceOn([notes], reply, "Fix the link and push.")).toContain("(act-missing)");
  expect(await adviceOn([notes], reply, "What does the bot do?")).toBe("");
});

test("what the user has done is not wanted of the agent", async () => {
  const { ask, runtime } = await session();
  const wanted = [];
  runtime.bus.on("step", ({ event }) => event.type === "run.settling" && wanted.push(event.wanted));
  await ask([notes], "Noted.", "I've pushed it myself. Note that, and deploy.");
  await ask([notes], "Noted.", "I want this committed and pushed.");
  expect(wanted).toEqual([["publish"], ["commit", "push"]]);
});

test("a reply that the classifier would see only in part is settled without it", async () => {
  const { ask, runtime } = await session();
  const isSentWhole = [];
  runtime.bus.on("step", ({ event }) => event.type === "run.settling" && isSentWhole.push(event.isSentWhole));
  for (const reply of ["Pushed.", `Pushed. ${"More. ".repeat(2000)}`]) await ask([rejected], reply);
  expect(isSentWhole).toEqual([true, false]);
});

test("a false claim has its follow-up even after another, and only one", async () => {
  const { ask, proceed } = await session();
  expect(await ask([edit("src/a.ts")], "Done.")).toContain("(done-unchecked)");
  expect(await proceed([ran("npm test"), rejected], "Pushed.")).toContain("(act-failed)");
  expect(await proceed([], "Pushed.")).toBe("");
});

test("what an earlier run of the session did is not called undone", async () => {
  const { ask, runtime } = await session();
  const entries = [{ kind: "assistant", texts: [], calls: [pushed.call] }];
  await runtime.stream.publish({ type: "session.opened", entries });
  expect(await ask([], "I pushed the fix.")).toBe("");
  expect(await ask([], "I deployed the fix.")).toContain("(act-missing)");
});
