// Finds the code in a text, and its tokens. One rough grammar serves all languages, and no character is changed.

const FENCE = /^ {0,3}```([\w+#-]*)[^\n`]*\n([\s\S]*?)(?:^ {0,3}```[ \t]*$|(?![\s\S]))/gm;
const SQL = /^\s*(SELECT\s|WITH\s\w+\sAS|INSERT\sINTO|UPDATE\s\S+\sSET|DELETE\sFROM|(CREATE|ALTER|DROP)\s[A-Z])/;
const OTHER_CODE =
  /^\s*((async )?(def|function) \w+\(|class \w+ ?[:({]|import [\w{*]|from \S+ import |const \w+ =|@\w+\(|\[?\s*\{\s*")/;
const KEYWORDS = new Set(
  `and as async await break by case catch class const continue create def delete desc distinct drop elif else end except
  export extends false fn for from func function group having if import in insert interface interval into is join left
  let limit new none not null on or order raise return select set struct table then this throw true try type update
  values var when where while with yield`.split(/\s+/),
);
const LONGEST = 50_000; // beyond this, colours aren't worth their elements

const grammar = (comment) =>
  new RegExp(
    String.raw`(?<comment>${comment})|(?<string>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|` +
      String.raw`(?<number>\b\d[\d_.]*\b)|(?<word>[A-Za-z_]\w*)`,
    "g",
  );
const SQL_TOKENS = grammar("--.*");
const TOKENS = grammar(String.raw`(?<!\S)(?:#\s|//).*`);

/** `{text, language}` for each block. Prose has no language, and code of an unknown one has "". */
export function blocks(text) {
  const found = [];
  let end = 0;
  for (const fence of text.matchAll(FENCE)) {
    found.push({ text: text.slice(end, fence.index).trim() }, { text: fence[2].trimEnd(), language: fence[1] });
    end = fence.index + fence[0].length;
  }
  if (end) return [...found, { text: text.slice(end).trim() }].filter((block) => block.text);
  return [{ text, language: SQL.test(text) ? "sql" : OTHER_CODE.test(text) ? "" : undefined }];
}

/** `[text, kind]` pairs that join to the code. Plain text has no kind. */
export function tokens(code, language) {
  if (code.length > LONGEST) return [[code]];
  const found = [];
  let end = 0;
  for (const token of code.matchAll(language === "sql" ? SQL_TOKENS : TOKENS)) {
    const after = token.index + token[0].length;
    let kind = Object.keys(token.groups).find((name) => token.groups[name]);
    if (kind === "word") kind = KEYWORDS.has(token[0].toLowerCase()) ? "keyword" : code[after] === "(" && "call";
    if (!kind) continue;
    found.push([code.slice(end, token.index)], [token[0], kind]);
    end = after;
  }
  return [...found, [code.slice(end)]];
}
