import { visible } from "../../events/text.ts";

const ENTITIES: Readonly<Record<string, string>> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&quot;",
  "'": "&#39;",
};

/** Markup that goes into a page as it is. Make it with `html`, never from a user's text. */
export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

/** What a page is made of. Text stays text, and `false` and `undefined` are left out. */
export type Content = Markup | string | number | false | undefined | readonly Content[];

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (content === false || content === undefined) return "";
  if (typeof content === "number") return content.toLocaleString("en");
  if (typeof content !== "string") return content.map(sourceOf).join("");
  return visible(content).replace(/[&<>"']/g, (character) => ENTITIES[character] as string);
}

/** A template whose values are escaped, and whose control characters are spelled out. */
export function html(strings: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(strings.reduce((source, next, at) => source + sourceOf(values[at - 1]) + next));
}
