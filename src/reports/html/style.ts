/** Light and dark, wide, narrow and in print. */
export const STYLE: string = `
:root { color-scheme: light dark;
  --page: light-dark(#f7f7f5, #131518); --card: light-dark(#fff, #1c1f24); --line: light-dark(#e1e1dc, #30353d);
  --text: light-dark(#1c2026, #e6e8eb); --plain: light-dark(#626a75, #9aa3af); --accent: light-dark(#2f62c9, #7aa5fa);
  --good: light-dark(#1d7a52, #55c595); --warn: light-dark(#a86400, #e9ae4d); --bad: light-dark(#c0352b, #f58379); }
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 1040px; margin: 0 auto; padding: 40px 20px; }
h1 { margin: 0; font-size: 28px; letter-spacing: -0.02em; }
h2 { margin: 0 0 8px; font-size: 18px; }
h3 { margin: 24px 0 4px; font-size: 15px; }
p { margin: 8px 0; }
h1, h2, h3, p { overflow-wrap: anywhere; }
footer, .note, figcaption, th, .figure dt, .figure small { color: var(--plain); }
footer { margin-top: 24px; font-size: 13px; }
section, .figure { background: var(--card); border: 1px solid var(--line); border-radius: 10px; }
section { margin-top: 16px; padding: 20px; }
.problems { border-color: var(--bad); }
.figures, .plots { display: grid; gap: 12px; margin: 16px 0 0; }
.figures { grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); }
.plots { grid-template-columns: repeat(auto-fill, minmax(min(290px, 100%), 1fr)); }
.figure { padding: 14px 16px; }
.figure dt, .figure small { display: block; font-size: 13px; font-weight: 400; }
.figure dd { margin: 0; font-size: 26px; font-weight: 600; }
.good { color: var(--good); } .warn { color: var(--warn); } .bad { color: var(--bad); } .accent { color: var(--accent); }
.scroll { overflow-x: auto; }
table { width: 100%; margin: 8px 0; border-collapse: collapse; font-size: 14px; }
th, td { padding: 6px 16px 6px 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
tr:last-child td { border-bottom: 0; }
th { font-size: 13px; font-weight: 500; }
thead:not(:has(th)) + tbody td:has(code) + td:last-child { text-align: right; white-space: nowrap; }
td:first-child:has(+ td > code) { white-space: nowrap; }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
code { font: 13px/1.5 ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere; }
td code { display: inline-block; min-width: 12ch; }
figure { margin: 12px 0; }
figure svg { --plot-background: var(--card) !important; font-size: 12px; }
figcaption { font-size: 13px; }
.key { margin-right: 14px; white-space: nowrap; }
.key i { display: inline-block; width: 10px; height: 10px; margin-right: 5px; border-radius: 2px; }
figure > .narrow { display: none; }
.next code { display: inline-block; user-select: all; }
@media (width < 700px) { figure > .wide { display: none; } figure > .narrow { display: block; } }
@media screen and (width < 700px) {
  main { padding: 24px 12px; }
  section { padding: 14px; }
  /* Commands and many columns do not fit side by side, so each row wraps and its cells name themselves. */
  table:has(code, th:nth-child(4)) {
    thead { display: none; }
    tr { display: flex; flex-wrap: wrap; gap: 2px 14px; padding: 8px 0; border-bottom: 1px solid var(--line); }
    tr:last-child { border-bottom: 0; }
    td { padding: 0; border: 0; text-align: left !important; white-space: normal !important; overflow-wrap: anywhere; }
    td:first-child, td:has(code) { flex-basis: 100%; }
    td:first-child:not(:has(code)) { font-weight: 600; }
    td:not(:first-child, :has(code))::before, td.number::before { content: attr(data-name) " "; color: var(--plain); }
  }
}
@page { margin: 14mm; }
@media print {
  * { print-color-adjust: exact; }
  :root { color-scheme: light; --page: #fff; }
  main { padding: 0; }
  section { padding: 0; border: 0; }
  .figures { grid-template-columns: repeat(auto-fit, minmax(100px, 1fr)); gap: 6px; }
  .figure { padding: 8px; }
  .figure dd { font-size: 18px; }
  figure, tr, .figure, section:has(.next) { break-inside: avoid; }
  body, table { font-size: 12px; }
  code { font-size: 11px; }
  th, td { padding-block: 3px; }
  h2, h3 { break-after: avoid; }
  .scroll { overflow: visible; }
}
`;
