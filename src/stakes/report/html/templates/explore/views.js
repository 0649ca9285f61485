// The three views, drawn from the address alone, so that each survives a reload and Back.
const PAGE = 25, MOST_CHOICES = 300, TYPING_PAUSE = 200;
const VIEW = /^#(conversations|conversation|grid)(?:\?(.*))?$/s;
const QUICK = { suite: "suite", model: "model", outcome: "is:outcome", label: "is:label" };
let suites = [], everything = [], view = "conversations", address = new URLSearchParams(), drawings = 0, typing;

const addressOf = (name, pairs) => `#${name}?${new URLSearchParams(pairs)}`.replaceAll("%3A", ":").replaceAll("%2F", "/");
const link = (href, text, className = "") => element("a", { href, className }, text);
const inView = () => suites.filter((suite) => !address.has("suite") || suite.name === address.get("suite"));

// The address with these values. Another selection starts again from its first page.
function changed(values, name = view) {
  const next = new URLSearchParams(address);
  for (const [key, value] of Object.entries({ shown: [], open: [], ...values })) {
    next.delete(key);
    for (const each of [value].flat()) next.append(key, each);
  }
  return addressOf(name, next);
}

function go(href, how = "pushState") {
  history[how](null, "", href);
  return draw();
}

// Keeps what is unfolded in the address, without drawing anew.
function note(key, values) {
  address.delete(key);
  for (const value of values) address.append(key, value);
  history.replaceState(history.state, "", addressOf(view, address));
}

function offer(select, choices, chosen) {
  select.replaceChildren(...choices.map(([value, text = value]) => new Option(text, value)));
  select.value = chosen;
}

function drawControls() {
  const known = (column) => distinct(inView().flatMap((suite) => choicesOf(suite)(column))).filter(Boolean);
  const choices = {
    suite: suites.map((suite) => [suite.name, suite.title]),
    model: distinct(inView().flatMap((suite) => suite.runs.map((run) => run.name))).map((name) => [name]),
    outcome: known("outcome").map((outcome) => [outcome, words[outcome]]),
    label: known("label").sort().map((label) => [label]),
  };
  const chips = [];
  const chip = (key, text) => chips.push(element("button", { className: "chip", title: words.remove, onclick: () => go(changed({ [key]: [] })).then(() => byId("found").focus()) }, `${text} ✕`));
  const brief = (values) => (values.length > 3 ? say("several", { first: values[0], n: values.length - 1 }) : values.map((each) => each || words.blank).join(", "));
  const offered = new Set();
  for (const [name, key] of Object.entries(QUICK)) {
    const [select, values] = [byId(`filter-${name}`), address.getAll(key)];
    if (values.length === 1 && choices[name].some(([value]) => value === values[0])) offered.add(key);
    else if (values.length && key === name) chip(key, brief(values));
    offer(select, [...(view === "grid" && name === "suite" ? [] : [["", words.all]]), ...choices[name]], offered.has(key) ? values[0] : "");
    select.parentElement.hidden = choices[name].length < (name === "label" ? 1 : 2);
  }
  for (const { key, test, column, wanted } of filtersOf(address)) {
    if (!offered.has(key) || byId(`filter-${column}`).parentElement.hidden) chip(key, `${column.replace(/^(item|columns)\./, "")} ${words[test]} ${brief([...wanted])}`);
  }
  byId("chips").replaceChildren(...chips);
  const columns = distinct(inView().flatMap(columnsOf)).sort();
  offer(byId("column"), columns.map((column) => [column]), columns.find((column) => column === byId("column").value) ?? columns.find((column) => column === "item.domain") ?? "id");
  const [suite] = inView();
  byId("against").parentElement.hidden = view !== "grid" || !(suite?.runs.length > 1);
  if (suite) offer(byId("against"), [["", words.previous], ...suite.runs.map((run) => [run.name])], baselineOf(suite, address)?.name ?? "");
}

function figureNote() {
  const [name, models] = [address.get("figure"), address.getAll("model")];
  const runs = (inView()[0]?.runs ?? []).filter((run) => run.figures[name] && (!models.length || models.includes(run.name)));
  if (!name) return [];
  const [figure] = runs.map((run) => run.figures[name]);
  const count = (part) => runs.reduce((sum, run) => sum + (membersOf(inView()[0], run.figures[name], part)?.size ?? 0), 0);
  const choice = (part, text) => element("a", { href: changed({ part: part || [] }), ariaCurrent: (address.get("part") ?? "") === part ? "true" : null }, say(text, { n: count(part) }));
  return [element("div", "behind",
    element("h3", "", say("behind", { title: [figure?.title ?? name, ...Object.values(figure?.slice ?? {})].join(" · ") })),
    link(changed({ figure: [], part: [] }), words.remove, "leave"),
    element("p", "doubt", figure?.about, figure && !figure.sets.length && ` ${words.whole}`),
    runs.map((run) => element("p", "", `${run.short} `, element("b", "", run.figures[name].value))),
    figure?.sets.length === 3 && element("div", "tabs", choice("", "counted"), choice("hits", "hits"), choice("misses", "misses")))];
}

function entry(episode, { rowsOf, patterns }) {
  const { suite, run, item, repeat } = episode;
  const own = [["suite", suite.name], ["id", item.id], ...(repeat ? [["repeat", repeat]] : [])];
  const name = `${suites.indexOf(suite)}:${episode.key}`;
  const place = [inView().length > 1 && suite.title, run.name, item.id + (repeat ? ` #${repeat + 1}` : ""),
    written(item.fields.domain), costOf(item) && say("costs", { cost: costOf(item) })].filter(Boolean).join(" · ");
  const outcomes = distinct(rowsOf(episode).map((row) => row.outcome));
  const visible = [item.gist.slice(0, 100), place, ...outcomes.map((outcome) => words[outcome])].join("\n");
  const unseen = patterns.find((pattern) => !pattern.test(visible));
  const source = unseen && (textWhere(episode, (number) => unseen.test(episode.pack.texts[number]))
    ?? [item.cells, ...episode.rows].flatMap((cells) => wordsIn(cells).split("\n")).find((text) => unseen.test(text)));
  const from = source ? Math.max(0, source.search(unseen) - 30) : 0;
  const made = element("details", { className: "episode", open: address.getAll("open").includes(name) }, element("summary", "",
    element("span", "lines",
      element("span", "question", marked(item.gist, patterns)),
      source && element("span", "snippet", from > 0 && "…", marked(source.slice(from, from + 200), patterns)),
      element("span", "doubt", marked(place, patterns))),
    element("span", "tags", outcomes.map((outcome) => tag(outcome, patterns)))));
  Object.assign(made.dataset, { id: item.id, model: run.name, repeat });
  made.addEventListener("toggle", async () => {
    if (!made.isConnected) return;
    note("open", [...address.getAll("open").filter((each) => each !== name), ...(made.open ? [name] : [])]);
    await loadTexts([episode]);
    if (made.childElementCount > 1) return;
    made.append(talkOf([episode], patterns), element("p", "onward",
      suite.runs.length > 1 && link(addressOf("conversation", own), words.beside),
      link(addressOf("conversation", [...own, ["model", run.name]]), words.alone)));
  });
  return made;
}

function paged(holder, all, make) {
  const extend = (count) => {
    holder.append(...all.slice(holder.childElementCount, count).map(make));
    byId("more").hidden = all.length <= count;
  };
  byId("more").onclick = () => {
    const count = holder.childElementCount;
    extend(count + 2 * PAGE);
    note("shown", [holder.childElementCount]);
    holder.children[count].querySelector("summary, a").focus();
  };
  extend(Math.max(PAGE, Number(address.get("shown")) || 0));
  return holder;
}

// Each view gives its status line and its contents.
function listView(selection) {
  const { found, rowsOf } = selection;
  const isByRow = filtersOf(address).some(({ column }) => ["row", "text"].includes(levelOf(column)));
  const rows = isByRow ? found.reduce((sum, each) => sum + rowsOf(each).length, 0) : found.length;
  const status = say(rows === found.length ? "found" : "foundRows", { n: found.length, all: everything.length, rows });
  return [status, paged(element("div", { id: "episodes" }), found, (each) => entry(each, selection))];
}

function gridView({ found, patterns }) {
  const [suite] = inView();
  if (!found.length) return listView({ found });
  const grid = gridOf(suite, found, address);
  const worse = grid.lines.filter((line) => line.lost).length;
  const head = element("thead", "", element("tr", "", element("td", ""), grid.runs.map((run) => (
    element("th", { scope: "col", title: run.name }, run.short.split(/(?<=[/ ])/).map((part) => [part, element("wbr", "")]))))));
  const body = paged(element("tbody", ""), grid.lines, (line) => gridLine(line, grid, suite, patterns));
  const table = element("table", { id: "questions", style: `--runs:${grid.runs.length}` }, head, body);
  const isCompared = grid.runs.length > 1 && found.some((each) => each.right !== null);
  return [say(isCompared ? "regressed" : "questions", { n: grid.lines.length, worse }), element("div", "matrix", table)];
}

function talkView({ found, all, patterns }) {
  const shown = found.map((each) => each.run.name);
  const toggle = (name) => element("label", "", element("input", {
    type: "checkbox", checked: shown.includes(name), disabled: shown.length === 1 && shown[0] === name, name,
    onchange: () => go(changed({ model: shown.includes(name) ? shown.filter((each) => each !== name) : [...shown, name] }))
      .then(() => document.getElementsByName(name)[0]?.focus()),
  }), ` ${all.find((each) => each.run.name === name).run.short}`);
  const [names, repeats] = [distinct(all.map((each) => each.run.name)), distinct(all.map((each) => each.repeat))];
  const repeat = (n) => element("a", { href: changed({ repeat: n || [] }), ariaCurrent: n === Number(address.get("repeat")) ? "true" : null }, say("repeat", { n: n + 1 }));
  if (!all.length) return [words.absent];
  return [`${all[0].suite.title} · ${all[0].item.id}`,
    names.length > 1 && element("div", "chosen", names.map(toggle)),
    repeats.length > 1 && element("div", "tabs", repeats.map(repeat)),
    found.length > 1 && element("p", "doubt", say("marks", { name: shown[0] })),
    found.length ? talkOf(found, patterns) : element("p", "", words.absent)];
}

async function oneItem() {
  const all = inView().map((suite) => suite.questions.get(address.get("id"))).find(Boolean) ?? [];
  const own = all.filter((each) => each.repeat === Number(address.get("repeat")));
  const found = address.has("model") ? distinct(address.getAll("model")).flatMap((name) => own.filter((each) => each.run.name === name)) : own;
  await loadTexts(found);
  return { found, all, patterns: patternsOf(address.get("q") ?? "") };
}

async function draw() {
  const [drawing, section] = [++drawings, byId("transcripts")];
  const [, name = "conversations", query] = location.hash.match(VIEW) ?? [];
  [view, address, section.ariaBusy] = [name, new URLSearchParams(query), "true"];
  if (byId("search").value !== (address.get("q") ?? "")) byId("search").value = address.get("q") ?? "";
  await loaded;
  if (view === "grid" && !address.has("suite")) address.set("suite", suites[0].name);
  if (inView().length === 1) resolve(address, inView()[0]);
  const isOne = view === "conversation";
  const selection = await (isOne ? oneItem() : select(everything, address));
  if (drawing !== drawings) return;
  for (const [tab, id] of [["conversations", "to-list"], ["grid", "to-grid"]]) {
    const href = isOne ? addressOf(tab, inView().slice(0, 1).map((suite) => ["suite", suite.name])) : changed({}, tab);
    Object.assign(byId(id), { href, ariaCurrent: view === tab ? "true" : null });
  }
  [byId("controls").hidden, byId("more").hidden] = [isOne, true];
  if (!isOne) drawControls();
  byId("figure").replaceChildren(...figureNote());
  const [status, ...contents] = { conversations: listView, grid: gridView, conversation: talkView }[view](selection);
  byId("found").textContent = status;
  byId("view").replaceChildren(...contents.filter(Boolean));
  section.ariaBusy = "false";
}

function arrive() {
  byId("explorer").focus({ preventScroll: true });
  byId("explorer").scrollIntoView();
}

async function follow() {
  if (drawings && !VIEW.test(location.hash) && !["", "#transcripts"].includes(location.hash)) return;
  await draw();
  if (history.state?.top !== undefined) scrollTo(0, history.state.top);
  else if (VIEW.test(location.hash)) arrive();
}

const loaded = Promise.all([...document.querySelectorAll("script[id^=index-]")].map(loadSuite)).then((all) => {
  // A test of speed keeps no conversations, so its figures lead nowhere.
  for (const { name } of all.filter((suite) => !suite.questions.size)) {
    for (const each of document.querySelectorAll("a[href*='?suite=']")) {
      if (new URLSearchParams(each.getAttribute("href").split("?")[1]).get("suite") === name) each.removeAttribute("href");
    }
  }
  suites = all;
  everything = suites.flatMap((suite) => suite.runs.flatMap((run) => run.episodes))
    .sort((a, b) => a.rank - b.rank || b.item.weight - a.item.weight || a.item.place - b.item.place);
});

addEventListener("click", (event) => {
  const href = event.target.closest("a")?.getAttribute("href") ?? "";
  if (!VIEW.test(href) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.replaceState({ top: scrollY }, "");
  go(href, href === location.hash ? "replaceState" : "pushState").then(arrive);
});
addEventListener("hashchange", follow);
addEventListener("beforeprint", () => document.querySelectorAll("details.card:not(.slices), details.more").forEach((each) => { each.open = true; }));
for (const [name, key] of Object.entries(QUICK)) {
  const dropped = name === "suite" ? { figure: [], part: [], against: [] } : {};
  byId(`filter-${name}`).onchange = ({ target }) => go(changed({ ...dropped, [key]: target.value || [] }));
}
byId("against").onchange = ({ target }) => go(changed({ against: target.value }));
byId("search").oninput = ({ target }) => {
  clearTimeout(typing);
  byId("transcripts").ariaBusy = "true";
  typing = setTimeout(() => go(changed({ q: target.value || [] }), address.has("q") ? "replaceState" : "pushState"), TYPING_PAUSE);
};
byId("value").onfocus = () => {
  const values = distinct(inView().flatMap((suite) => choicesOf(suite)(byId("column").value)));
  byId("values").replaceChildren(...values.slice(0, MOST_CHOICES).sort().map((value) => new Option(value)));
};
byId("narrow").onsubmit = (event) => {
  event.preventDefault();
  const key = `${byId("test").value}:${byId("column").value}`;
  go(changed({ [key]: distinct([...address.getAll(key), byId("value").value]) }));
  byId("value").value = "";
};
follow();
