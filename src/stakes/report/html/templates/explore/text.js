"use strict";
// Text from users and models only ever enters the page as text nodes, which are made here.
const byId = (id) => document.getElementById(id);
const words = JSON.parse(byId("transcripts").dataset.words);
const distinct = (values) => [...new Set(values)];
const MOST_COMPARED = 4_000_000; // pairs of tokens
const TOKEN = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|\d+(?:[.,]\d+)*|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{M}'’])+|\S/gu;

function element(tag, properties, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, typeof properties === "string" ? { className: properties } : properties);
  made.append(...children.flat(Infinity).filter(Boolean));
  return made;
}

function say(name, values) {
  const shown = (value) => (typeof value === "number" ? value.toLocaleString("en") : value);
  return words[name].replace(/\{(\w+)\}/g, (_, key) => shown(values[key]));
}

function grouped(values, keyOf) {
  const groups = new Map();
  for (const value of values) {
    const key = keyOf(value);
    if (groups.has(key)) groups.get(key).push(value);
    else groups.set(key, [value]);
  }
  return groups;
}

function remembered(work) {
  const known = new Map();
  return (key) => known.get(key) ?? known.set(key, work(key)).get(key);
}

// Each word, or each phrase in quotation marks, must be found.
function patternsOf(query) {
  return [...query.matchAll(/["“]([^"”]+)["”]|[^\s"“”]+/g)]
    .map(([word, phrase]) => new RegExp((phrase ?? word).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i"));
}

// Which of a text's tokens are no part of its longest common subsequence with the other's.
function unshared(own, other) {
  const width = other.length + 1;
  if (own.length * width > MOST_COMPARED) {
    const present = new Set(other);
    return own.map((token) => !present.has(token));
  }
  const longest = new Uint16Array((own.length + 1) * width);
  for (let a = own.length - 1; a >= 0; a--) {
    for (let b = other.length - 1, at = a * width + b; b >= 0; b--, at--) {
      longest[at] = own[a] === other[b] ? longest[at + width + 1] + 1 : Math.max(longest[at + width], longest[at + 1]);
    }
  }
  const differs = own.map(() => true);
  for (let a = 0, b = 0; a < own.length && b < other.length;) {
    if (own[a] === other[b]) [differs[a++], b] = [false, b + 1];
    else if (longest[(a + 1) * width + b] >= longest[a * width + b + 1]) a++;
    else b++;
  }
  return differs;
}

// The text, with what was searched for marked, and what differs from the other text.
function marked(text, patterns, other = text) {
  const kinds = new Uint8Array(text.length);
  if (other !== text) {
    const tokens = [...text.matchAll(TOKEN)];
    unshared(tokens.map(([token]) => token), other.match(TOKEN) ?? []).forEach((differs, at, all) => {
      const end = all[at + 1] ? tokens[at + 1].index : tokens[at].index + tokens[at][0].length;
      if (differs) kinds.fill(1, tokens[at].index, end);
    });
  }
  for (const pattern of patterns) {
    for (const found of text.matchAll(new RegExp(pattern, "gi"))) kinds.fill(2, found.index, found.index + found[0].length);
  }
  const parts = [];
  for (let start = 0, end = 1; start < text.length; end++) {
    if (kinds[end] === kinds[start]) continue;
    const part = text.slice(start, end);
    parts.push(kinds[start] ? element("mark", kinds[start] === 1 ? "differs" : "hit", part) : part);
    start = end;
  }
  return parts;
}

// A line for each item. Where two open alike at length, it skips ahead to where they part.
function setGists(items) {
  const lineOf = (item) => (item.asked || item.id).replace(/\s+/g, " ").trim();
  const lines = distinct(items.map(lineOf)).sort();
  const shared = lines.map((line, at) => {
    let length = 0;
    while (at && length < line.length && line[length] === lines[at - 1][length]) length++;
    return length;
  });
  const gists = new Map(lines.map((line, at) => {
    const from = Math.max(shared[at], shared[at + 1] ?? 0);
    const short = /\p{sc=Han}/u.test(line.slice(0, 20)) ? 10 : 24; // about a third of a phone's two lines
    if (from <= 2 * short) return [line, line.slice(0, 300)];
    // It goes on from the start of that sentence if it is near, or else of a word.
    const before = line.slice(from - short, from).replace(/^.*(?:[.?!:] |[。？！：])|^\S* /, "");
    return [line, `${line.slice(0, short).replace(/ \S*$/, "")} … ${line.slice(from - before.length, from + 300)}`];
  }));
  for (const item of items) item.gist = gists.get(lineOf(item));
}
