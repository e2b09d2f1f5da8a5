import { type ExtensionAPI, VERSION } from "@earendil-works/pi-coding-agent";
import { unsupported } from "./versions.ts";

/** The extension. All its state lives in this call, since Pi keeps modules loaded from one session to the next. */
export default async function piJev(pi: ExtensionAPI): Promise<void> {
  const problem = unsupported(VERSION, process.versions);
  if (problem) {
    pi.on("session_start", (_, ctx) => (ctx.hasUI ? ctx.ui.notify(problem, "error") : console.error(problem)));
    return;
  }
  // Loaded only now, because an older host may not be able to load it at all.
  const { register } = await import("./register.ts");
  register(pi);
}
