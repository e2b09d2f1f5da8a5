// What the user chose to allow always, in one file for each project, in the user's own folder.
import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { type ParseError, parse } from "jsonc-parser";
import * as v from "valibot";
import { writePrivateFile } from "./private-file.ts";
import { upgradedRules } from "./upgrades.ts";

const REMEMBERED_FORMAT = 1;

const ChoiceSchema = v.looseObject({
  /** The keyed hash of the call's shape. */
  shape: v.string(),
  /** The keyed hash of the texts of the scripts that it runs. */
  scripts: v.string(),
  /** The rules and rows that no longer ask about it. */
  rules: v.pipe(v.array(v.string()), v.transform(upgradedRules)),
  /** The call, redacted, for `/jev rules`. */
  shown: v.string(),
  at: v.string(),
});

const FileSchema = v.object({
  format: v.literal(REMEMBERED_FORMAT),
  project: v.string(),
  choices: v.array(ChoiceSchema),
});

export type RememberedChoice = v.InferOutput<typeof ChoiceSchema>;

/** It is read afresh each time, so that a choice removed in one Pi is gone in every other. */
export class RememberedChoices {
  readonly file: string;
  readonly #project: string;
  readonly #maxBytes: number;

  constructor(folder: string, project: string, maxBytes: number) {
    this.file = join(folder, "remembered", `${createHash("sha256").update(project).digest("hex").slice(0, 32)}.json`);
    this.#project = project;
    this.#maxBytes = maxBytes;
  }

  /** Throws if the file is damaged or from a later release. Such a file is never overwritten. */
  read(): RememberedChoice[] {
    const size = statSync(this.file, { throwIfNoEntry: false })?.size;
    if (size === undefined) return [];
    if (size > this.#maxBytes) throw new Error(`${this.file} is larger than ${this.#maxBytes} bytes. Delete it.`);
    const errors: ParseError[] = [];
    const data = parse(new TextDecoder().decode(readFileSync(this.file)), errors, { allowTrailingComma: true });
    if (data?.format > REMEMBERED_FORMAT) throw new Error(`${this.file} has format ${data.format}. Update pi-jev.`);
    const { success, output } = v.safeParse(FileSchema, data);
    if (errors.length > 0 || !success) throw new Error(`${this.file} is damaged. Mend or delete it.`);
    return output.project === this.#project ? output.choices : [];
  }

  write(choices: readonly RememberedChoice[]): void {
    const data = { format: REMEMBERED_FORMAT, project: this.#project, choices };
    writePrivateFile(this.file, `${JSON.stringify(data, null, 2)}\n`);
  }
}
