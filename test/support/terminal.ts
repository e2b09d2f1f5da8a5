import { expect, onTestFinished } from "vitest";
import type { Sandbox } from "./sandbox.ts";
import { startTmux } from "./tmux.ts";

/** Pi's terminal UI in a tmux of its own, 80 columns by 30 rows. */
export async function terminal(sandbox: Pick<Sandbox, "root" | "cwd" | "env">, ...args: string[]) {
  const tmux = startTmux(sandbox, 30, args);
  onTestFinished(() => void tmux("kill-server"));
  const screen = () => tmux("capture-pane", "-p");
  const shows = (text: string | RegExp) => expect.poll(screen, { timeout: 60_000 }).toMatch(text);
  const press = (...keys: string[]) => void tmux("send-keys", ...keys);
  await shows(/jev (live|shadow)/);
  return {
    screen,
    shows,
    press,
    type: (text: string) => press("-l", text),
    /** Moves down to an option, as a person would who looks at the screen, and takes it. */
    async choose(option: string) {
      const isSelected = () => screen().includes(`→ ${option}`) || void press("Down");
      await expect.poll(isSelected, { timeout: 60_000, interval: 700 }).toBe(true);
      press(screen().includes("Press ctrl+r") ? "C-r" : "Enter");
    },
  };
}
