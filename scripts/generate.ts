import { writeFileSync } from "node:fs";
import { GENERATED } from "./generated.ts";

for (const [file, content] of Object.entries(GENERATED))
  writeFileSync(new URL(`../${file}`, import.meta.url), content());
