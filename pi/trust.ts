import {
  type ExtensionContext,
  getAgentDir,
  hasTrustRequiringProjectResources,
  ProjectTrustStore,
  parseArgs,
} from "@earendil-works/pi-coding-agent";

/** Pi calls a project trusted, without asking, when it holds none of Pi's own files. A lone `.pi/jev.json` is such a case. */
export function isReallyTrusted(ctx: ExtensionContext): boolean {
  if (!ctx.isProjectTrusted()) return false;
  if (hasTrustRequiringProjectResources(ctx.cwd) || parseArgs(process.argv.slice(2)).projectTrustOverride === true)
    return true;
  try {
    return new ProjectTrustStore(getAgentDir()).get(ctx.cwd) === true;
  } catch {
    return false;
  }
}
