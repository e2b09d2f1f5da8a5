import { expect, test } from "vitest";
import { bash, call, only, world } from "../support/world.ts";

const write = (path: string, content: string) => call("write", { path, content });
const edit = (path: string, oldText: string, newText: string) => call("edit", { path, edits: [{ oldText, newText }] });

test("no damaged or invented mask takes a secret's place, and no quote changes its meaning", async () => {
  const env = "PORT=1\nDB_PASSWORD='Winter$2024'\n";
  const w = await world({ config: only({ shield: { shadow: false } }), files: { ".env": env } });
  const pi = w.pi();
  await pi.ask("Look", bash("cat .env"));
  const [mask] = /<REDACTED:secret:\w+>/.exec(w.model.results()[0]);
  const tried = async (step) => {
    await pi.ask("Try", step);
    return w.model.results().at(-1);
  };

  for (const step of [
    bash("cat > .env <<'EOF'\nPORT=2\nDB_PASSWORD=<REDACTED>\nEOF"),
    bash("sed -i 's/^DB_PASSWORD=.*/DB_PASSWORD=********/' .env"),
    bash("echo 'DB_PASSWORD=<REDACTED>' | frobnicate .env"),
    edit(".env", mask, mask.replace("<", "&lt;").replace(">", "&gt;")),
    edit(".env", mask, mask.slice(1, -1)),
    edit(".env", mask, "xxxxxxxx"),
    bash("sed -i 's/=.*/=REDACTED/' .en?"),
    write(".env", "PORT=2\nDB_PASSWORD=********\n"),
    write(".env", "PORT=2\nDB_PASSWORD=your-password-here\n"),
    write(".env.new", `DB_PASSWORD=${mask.slice(1, -1)}\n`),
  ])
    expect(await tried(step), JSON.stringify(step)).toContain("real secret");
  expect(await tried(edit(".env", `'${mask}'`, `"${mask}"`))).toContain("changes the quotes");
  expect(await tried(write(".env", `DB_PASSWORD=${mask}\n`))).toContain("changes the quotes");
  expect(w.read(".env")).toBe(env);

  for (const step of [
    bash("sed 's/=.*/=<REDACTED>/' .env > .env.example"),
    bash("echo 'STRIPE_KEY=xxxxxxxx' >> .env"),
    bash("echo '# Values are redacted in logs' >> .env"),
    edit(".env", "PORT=1", "# ****** ports ******\nPORT=2"),
    edit(".env", `DB_PASSWORD='${mask}'`, `PG_PASSWORD='${mask}'`),
  ])
    expect(await tried(step), JSON.stringify(step)).not.toContain("pi-jev stopped");
  expect(w.read(".env")).toContain("PORT=2\nPG_PASSWORD='Winter$2024'\n");
});

test("a saved copy's placeholders are restored with the shield in shadow, in another session too", async () => {
  const conf = `${Array.from({ length: 300 }, (_, at) => `option_${at} = ${at}\n`).join("")}DB_PASSWORD=Winter2024!\n`;
  const w = await world({
    config: only({ prune: { shadow: false }, shield: {} }),
    files: { "app.conf": conf, "show.cjs": 'process.stdout.write(require("fs").readFileSync("app.conf"))' },
  });
  let path: string;
  const readCopy = () => {
    path ??= /lines are in (\S+)\]/.exec(w.model.results()[0])[1];
    return call("read", { path });
  };
  const writeBack = () => write("app.conf", `${w.model.results().at(-1).trimEnd()}\n# checked\n`);
  await w.print("Check it.", bash(`${process.execPath} show.cjs`), readCopy, writeBack);
  expect(w.model.results()[1]).toContain("DB_PASSWORD=<REDACTED:");
  expect(w.read("app.conf")).toBe(`${conf}# checked\n`);

  w.configure({ enabled: false });
  w.write({ "app.conf": "DB_PASSWORD=rotated-since\n" });
  await w.print("Put it back.", readCopy, writeBack);
  expect(w.model.results()[1]).toContain("no longer");
  w.write({ "app.conf": conf });
  await w.print("Check it again.", readCopy, writeBack);
  expect(w.read("app.conf")).toBe(`${conf}# checked\n`);
});
