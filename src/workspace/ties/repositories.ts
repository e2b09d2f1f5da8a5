// What keeps a repository whole: HEAD with its checkout, its history, and its worktrees.
import { basename } from "node:path";
import { changesTo } from "../changes.ts";
import { isOperation } from "../git-folder.ts";
import { dotGitOf, folded } from "../names.ts";
import type { FileChange } from "../records.ts";
import { all, indexedPathOf, type Tie, type Undoing } from "./undoing.ts";

const branchIn = (head: string): string => head.split(" ")[0] ?? "";

/** Why HEAD cannot be as it was before the step, if it cannot. */
function headObstacle({ step, draft, files, ofGit, isDue, whyLeft }: Undoing, root: string): string | undefined {
  const own = changesTo(root, ofGit);
  const head = own.find(({ type }) => type === "head");
  const now = draft.valueIn(root, "head");
  const operation = [...files, ...own].filter(isOperation);
  const heldBack = operation.map(whyLeft).find((why) => why?.includes("only copy"));
  if (!head) {
    const left = step.repositories?.[root]?.head ?? now;
    return operation.length > 0 && left !== now ? "HEAD has moved since" : heldBack;
  }
  const why = whyLeft(head);
  if (why) return why.startsWith("changed") ? "HEAD has moved since" : why;
  if (!isDue(head)) return undefined;

  const [branch = "", commit] = head.before.split(" ");
  const ref = own.find(({ name }) => name === branch);
  const tip = ref && isDue(ref) ? ref.before : draft.valueFor({ type: "ref", root, name: branch });
  if (draft.gitStates.get(root)?.repository.elsewhere.includes(branch)) return "its branch is in another worktree";
  if (branch !== "HEAD" && tip !== commit) return (ref && whyLeft(ref)) ?? "its branch has moved since";
  return heldBack;
}

/** HEAD, its branch, the index, a merge that is under way, and the files that were checked out or committed with them. */
export const checkouts: Tie = (undoing) => {
  const { draft, files, ofGit, isDue } = undoing;
  const roots = new Set(ofGit.map(({ root }) => root));
  for (const root of Object.keys(undoing.step.repositories ?? {})) roots.add(root);
  return [...roots].flatMap((root) => {
    const own = changesTo(root, ofGit);
    const head = own.find(({ type }) => type === "head");
    const branch = branchIn(draft.valueIn(root, "head"));
    const current = own.filter(({ type, name }) => type === "ref" && name === branch);
    const why = headObstacle(undoing, root);
    if (why === undefined) return head && isDue(head) ? [] : all(current, "it has been checked out since");

    const index = own.filter(({ type }) => type === "index");
    const tracked = new Set(index.map(indexedPathOf));
    // Uncommitted work comes back all the same, but only onto the branch that it was made on.
    const isSameBranch = head === undefined || branchIn(head.before) === branch;
    const isFree = ({ before, worth }: FileChange): boolean => isSameBranch && before.kind === "file" && !worth;
    const inIndex = files.filter(({ path }) => tracked.has(folded(path)));
    const checkedOut = inIndex.filter((change) => !isFree(change));
    const operation = [...files, ...own].filter(isOperation);
    const withHead = [head ?? [], current, operation].flat();
    return all(withHead, why).concat(all([...index, ...checkedOut], "it goes back only with HEAD"));
  });
};

/** Later commits need the objects of earlier ones, so a `.git` folder is removed whole or not at all. */
export const histories: Tie = ({ files, whyLeft }) => {
  const inGit = files.filter((change) => dotGitOf(change.path) && !isOperation(change));
  const inUse = new Set(inGit.filter(whyLeft).map(({ path }) => dotGitOf(path)));
  const removals = inGit.filter(({ path, before }) => before.kind === "absent" && inUse.has(dotGitOf(path)));
  return all(removals, "its repository has been used since");
};

/** A worktree's `.git` file comes back only with the folder that it names, which a new worktree may have taken. */
export const worktrees: Tie = ({ files, whyLeft }) => {
  const registered = files.filter(({ path }) => /[\\/]\.git[\\/]worktrees[\\/]/.test(path));
  const pointers = files.filter(({ path, before }) => basename(path) === ".git" && before.kind === "file");
  if (pointers.length === 0 || !registered.some(whyLeft)) return [];
  return all([...registered, ...pointers], "its place in the repository has been taken since");
};
