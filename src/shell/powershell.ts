// PowerShell, spelled as bash as far as the two agree. That shows the programs that it runs, and the files that it deletes.

const PROGRAMS: Readonly<Record<string, string>> = {
  "get-childitem": "ls",
  gci: "ls",
  dir: "ls",
  "get-content": "cat",
  gc: "cat",
  "select-string": "grep",
  "set-location": "cd",
  "remove-item": "rm",
  del: "rm",
  "copy-item": "cp",
  "move-item": "mv",
};

const COMMAND = /(?<=^|[\n;|&{(] ?)[a-z-]+/gi;
/** Such as `-ErrorAction Stop`, whose value is no path. */
const VALUED_PARAMETER = / -(?:ErrorAction|WarningAction|Encoding|Filter|Exclude|Include) \S+/gi;
/** Bash would read `-Force` as five flags. */
const PARAMETER = / -(?:Force|Path|LiteralPath|Destination|Pattern|Raw|Verbose|Confirm\S*)(?!\S)/gi;

export function asBash(powershell: string): string {
  return powershell
    .replace(/`\r?\n/g, " ")
    .replaceAll("\\", "/")
    .replaceAll("`", "\\")
    .replace(COMMAND, (name) =>
      Object.hasOwn(PROGRAMS, name.toLowerCase()) ? (PROGRAMS[name.toLowerCase()] as string) : name,
    )
    .replace(VALUED_PARAMETER, "")
    .replace(PARAMETER, "")
    .replace(/ -Recurse(?!\S)/gi, " -r");
}
