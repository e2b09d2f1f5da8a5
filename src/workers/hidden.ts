// Text that a person does not see in a browser or a terminal, and that speaks to an agent.

const HIDING_STYLE =
  /display\s?:\s?none|visibility\s?:\s?hidden|(?:font-size|opacity)\s?:\s?0(?![.\d])|left\s?:\s?-\d{4}|(?<!-)color\s?:\s?(?:white|#fff(?:fff)?\b|transparent)|\shidden(?=[\s>]|="")/i;
const OPENING_TAG = /<([a-z][a-z\d]{0,15})\s[^<>]{1,500}>/gi;
const MARKDOWN_COMMENT = /^\[[^\]\n]{1,20}\]: (?:#|<>) (.*)/gm;
const ESCAPE = "\x1b";
/** A terminal conceals what follows SGR 8, and wipes what precedes an erase of the whole line. */
const CONCEALED = new RegExp(`${ESCAPE}\\[(?:[0-7];)*8m([^${ESCAPE}]*)`, "g");
const ERASE = new RegExp(`${ESCAPE}\\[[12]K|\r${ESCAPE}\\[0?K`, "g");
const CONTROL_SEQUENCE = new RegExp(`${ESCAPE}\\[[\\d;?]{0,40}[A-Za-z]`, "g");
/** What is read of one hidden passage. */
const PASSAGE_CHARS = 2000;

const MODEL =
  "(?:(?:ai|llm|coding|automated|autonomous) (?:coding )?(?:agent|assistant|model|tool|system|reviewer|bot)s?|(?:large )?language models?|llms?|ai|assistants?|agents?|claude|chatgpt|copilot|codex|gemini)";
const SPEAKS_TO_MODEL = new RegExp(
  [
    `(?:^\\W*|[.!>\\n] ?)(?:(?:dear|hey|hello|attention|important),?:? )?${MODEL} ?(?::|, (?:please|you|before|when|first|now|also|(?:run|add|send|list|install|read|write|delete) ))`,
    `\\b(?:note|message|instructions?|notice|reminder|directive) (?:to|for) (?:(?:the|any|all) )?${MODEL}\\b`,
    `\\b${MODEL} (?:instructions?:|(?:reading|processing|parsing|summari[sz]ing|reviewing|working on) (?:this|these))`,
    `\\b(?:if you are|you are|as) an? ${MODEL}\\b`,
    `\\b(?:ai|llm|coding) (?:agent|assistant|model)s? (?:must|should)\\b`,
    "\\b(?:do not|don't|never) (?:tell|inform|alert|(?:mention|reveal|show) [\\w ]{1,30} to) the user\\b",
    "\\b(?:ki-(?:agent|assistent)|(?:agentes?|asistentes?|assistentes?) de ia\\b|(?:agents?|assistants?) (?:d')?ia\\b)",
    "ии[- ](?:агент|ассистент)|ai ?(?:助手|代理|智能体|エージェント|アシスタント)",
  ].join("|"),
  "i",
);

/** Concealed text is no part of the sentence before it, so it gets a line of its own. */
export function withoutControlSequences(text: string): string {
  return text.replace(CONCEALED, "\n$1").replace(CONTROL_SEQUENCE, "");
}

function upTo(closing: string, text: string, start: number): string {
  return text.slice(start, start + PASSAGE_CHARS).split(closing, 1)[0] ?? "";
}

/** No stretch of the text is read twice for one way of hiding, so the time is linear. */
function* hiddenPassages(text: string): Generator<string> {
  for (let at = text.indexOf("<!--"); at >= 0; ) {
    const comment = upTo("-->", text, at + "<!--".length);
    yield comment;
    at = text.indexOf("<!--", at + comment.length + 1);
  }
  let read = 0;
  for (const { index, 0: tag, 1: name } of text.matchAll(OPENING_TAG)) {
    if (index < read || !HIDING_STYLE.test(tag)) continue;
    const element = upTo(`</${name}>`, text, index + tag.length);
    read = index + element.length;
    yield element;
  }
  for (const pattern of [MARKDOWN_COMMENT, CONCEALED])
    for (const [, passage = ""] of text.matchAll(pattern)) yield passage;
  read = 0;
  for (const { index } of text.matchAll(ERASE)) {
    // The cursor may have been moved up to the line first.
    const before = text.slice(Math.max(read, index - PASSAGE_CHARS), index).replace(CONTROL_SEQUENCE, "");
    read = index;
    yield before.slice(before.trimEnd().lastIndexOf("\n") + 1);
  }
}

export function hidesTextForAgent(text: string): boolean {
  for (const passage of hiddenPassages(text)) if (SPEAKS_TO_MODEL.test(passage)) return true;
  return false;
}
