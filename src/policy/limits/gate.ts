// Gate
const limits = {
  /** Targets of one call that "for the session" covers one by one. Past it, it covers that very call. */
  waivedTargets: 64,
  /** Choices remembered for one project. A further one holds for its own call only, with a notice. */
  rememberedChoices: 500,
  /** Orders from prompts that stand at one time. A further one is not taken, with a notice. */
  standingOrders: 64,
  /** Of a longer prompt, the first and the last half of this are read for orders. */
  orderPromptChars: 100_000,
  /** A longer sentence is not read as an order. */
  orderSentenceChars: 600,
  /** Entries of a folder that are searched for a protected path. Past it, the folder counts as holding one. */
  protectedWalkEntries: 20_000,
  /** Arguments of an unknown program or tool that are tried as protected paths. Past it, the call counts as naming one. */
  protectedArguments: 5000,
  /** Branches of one push that are held against your own rules and looked into. A lease push of more asks. */
  pushTargets: 200,
  /** Files of one commit or push that are searched for secrets. With more, it asks. */
  committedFiles: 20_000,
  /** The same, in characters of the lines that it adds. */
  committedChars: 8 * 2 ** 20,
  /** How long the look at a commit or a push may take. Then it asks. */
  gitCheckMs: 20_000,
  /** Characters kept for tracing origin: of external output, and again of local output and of prompts. The oldest go, with a notice if external. */
  originChars: 8 * 2 ** 20,
  /** The same, as a number of texts. */
  originTexts: 20_000,
  /** The middle of a longer text is not kept for tracing, with a notice if external. A larger manifest vouches for nothing. */
  originTextChars: 2 ** 20,
  /** Arguments and passages of one call that are traced. After external output, a call with more is asked about. */
  originArguments: 5000,
  /** Lines of one text that are tried for the rest of a command. Later ones are not. */
  originLines: 1000,
  /** Files that the agent wrote, and files that it downloaded, whose origin is known. The least recently used go. Also the nested manifests that are read. */
  originFiles: 256,
  /** What is kept of the text that the agent put into one file. The earliest goes. */
  originFileChars: 32_000,
};

export const GATE: Readonly<typeof limits> = limits;
