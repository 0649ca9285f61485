// Which conversations an address asks for. A filter is written `test:column=value`.
const TEXT_COLUMNS = ["asked", "response", "reasoning", "verdict"];
const plain = (text) => text.replaceAll("_", " ").toLowerCase();
const TESTS = new Map(Object.entries({
  is: (cell, wanted) => cell.some((value) => wanted.has(value)),
  not: (cell, wanted) => !cell.some((value) => wanted.has(value)),
  has: (cell, wanted) => [...wanted].every((part) => cell.some((value) => value.toLowerCase().includes(part.toLowerCase()))),
  min: (cell, wanted) => [...wanted].every((least) => cell.some((value) => value !== "" && +value >= +least)),
  max: (cell, wanted) => [...wanted].every((most) => cell.some((value) => value !== "" && +value <= +most)),
}));

// A cell as texts: one for each entry of a list, and an empty one where it is blank.
function valuesOf(cell) {
  const text = (value) => (typeof value === "object" && value ? JSON.stringify(value) : String(value ?? ""));
  return Array.isArray(cell) && cell.length ? cell.map(text) : [Array.isArray(cell) ? "" : text(cell)];
}

// What holds a column: the item, the run, the episode, a graded reply, or that reply's texts.
function levelOf(column) {
  if (/^(id$|item\.|columns\.)/.test(column)) return "item";
  if (column.startsWith("condition.")) return "run";
  if (column === "repeat" || column === "seconds") return "episode";
  return TEXT_COLUMNS.includes(column) ? "text" : "row";
}

function holdersOf(suite, level) {
  if (level === "episode") return suite.runs.flatMap((run) => run.episodes);
  return { item: suite.items.map((item) => item.cells), run: suite.runs.map((run) => run.cells), row: suite.rows, text: [] }[level];
}

const columnsOf = remembered((suite) => {
  const names = new Set();
  for (const level of ["item", "run", "row"]) for (const cells of holdersOf(suite, level)) for (const name in cells) names.add(name);
  return [...names, "repeat", "seconds", ...TEXT_COLUMNS];
});

const choicesOf = remembered((suite) => remembered((column) => (
  distinct(holdersOf(suite, levelOf(column)).flatMap((cells) => valuesOf(cells[column]))))));

function filtersOf(address) {
  return distinct(address.keys()).map((key) => [key, key.match(/^(\w+):(.*)$/s)])
    .filter(([, parts]) => TESTS.has(parts?.[1]))
    .map(([key, [, test, column]]) => ({ key, test, column, wanted: new Set(address.getAll(key)) }));
}

// A chart's labels, and the slice of a figure that names no items, filter by a column that has them.
function resolve(address, suite) {
  const figure = suite.runs.map((run) => run.figures[address.get("figure")]).find(Boolean);
  const slice = figure?.sets.length ? [] : Object.entries(figure?.slice ?? {});
  for (const [name, label] of [...slice, ...address.getAll("about").map((each) => ["", each])]) {
    const named = columnsOf(suite).filter((column) => (name ? [name, `item.${name}`].includes(column) : /\p{L}/u.test(label)));
    const holders = named.filter((column) => !/^(rule|seconds|repeat)$|answer$|choices$/.test(column))
      .map((column) => [`is:${column}`, choicesOf(suite)(column).find((each) => plain(each) === plain(label))]).filter(([, value]) => value);
    if (holders.length === 1 || (name && holders.length)) address.set(...holders[0]);
    else if (holders.length) address.set("q", `"${holders[0][1]}"`);
  }
  address.delete("about");
}

// The episodes that pass, in the order given, and how to tell which of their rows do.
async function select(episodes, address) {
  const filters = grouped(filtersOf(address), (filter) => levelOf(filter.column));
  // As in `stakes export --keep`, an outcome is a label too.
  const cellOf = (cells, column) => valuesOf(column === "label" ? [cells.outcome, ...cells.label] : cells[column]);
  const passes = (level) => (cells) => (filters.get(level) ?? []).every(({ test, column, wanted }) => TESTS.get(test)(cellOf(cells, column), wanted));
  const [suite, models, name] = [address.get("suite"), address.getAll("model"), address.get("figure")];
  const runPasses = remembered((run) => (!models.length || models.includes(run.name)) && passes("run")(run.cells) && (!name || name in run.figures));
  const [itemPasses, rowPasses, episodePasses] = [remembered(passes("item")), remembered(passes("row")), passes("episode")];
  let found = episodes.filter((each) => (!suite || each.suite.name === suite) && runPasses(each.run)
    && (!filters.has("item") || itemPasses(each.item.cells)) && (!filters.has("row") || each.rows.some(rowPasses))
    && (!filters.has("episode") || episodePasses(each)));
  if (name && found.length) {
    const { suite: own } = found[0];
    const members = (part) => remembered((run) => membersOf(own, run.figures[name], part) ?? false);
    const counted = members(address.get("part") ?? "");
    found = found.filter((each) => each.suite === own && (!counted(each.run) || counted(each.run).has(each.at)));
    const { better, style } = found[0]?.run.figures[name] ?? {};
    const against = members(better === "higher" ? "misses" : "hits");
    const isAgainst = (each) => Boolean(against(each.run) && against(each.run).has(each.at));
    found.sort(style === "seconds" ? (a, b) => b.seconds - a.seconds : (a, b) => isAgainst(b) - isAgainst(a));
  }
  const patterns = patternsOf(address.get("q") ?? "");
  if (patterns.length || filters.has("text")) await loadTexts(found);
  const gradesOf = (each) => threadsOf(each).flatMap((thread) => thread.turns.flatMap((turn) => turn.grades));
  const rowsOf = (each) => (filters.has("text") ? gradesOf(each).filter(passes("text")).map((grade) => grade.row) : each.rows).filter(rowPasses);
  if (filters.has("text")) found = found.filter((each) => rowsOf(each).length);
  for (const pattern of patterns) found = found.filter(holding(pattern));
  return { found, rowsOf, patterns };
}

function holding(pattern) {
  const inCells = remembered((cells) => pattern.test(wordsIn(cells)));
  const inPack = remembered((pack) => pack.texts.map((text) => pattern.test(text)));
  return (each) => {
    const holds = each.pack && inPack(each.pack);
    return inCells(each.item.cells) || each.rows.some(inCells) || textWhere(each, (number) => holds[number]);
  };
}

const wordsIn = remembered((cells) => [
  words[cells.outcome] ?? "",
  ...Object.values(cells).filter((cell) => typeof cell !== "boolean").flatMap(valuesOf),
].join("\n"));
