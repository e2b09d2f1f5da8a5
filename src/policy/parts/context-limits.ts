const MIB = 1024 * 1024;

export const contextLimits = {
  /** One line of a Pi session, images included. Past it, the rest of that file is not read, and the report says so. */
  sessionLineChars: 64 * MIB,
};
