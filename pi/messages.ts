type Content = string | readonly { type: string; text?: string }[];

export function textsOf(content: Content): string[] {
  if (typeof content === "string") return [content];
  return content.flatMap((block) => (block.type === "text" ? [block.text ?? ""] : []));
}

export function textOf(content: Content): string {
  return textsOf(content).join("\n");
}
