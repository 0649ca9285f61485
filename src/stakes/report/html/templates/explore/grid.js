// Questions by runs, with the dearest regressions first.

// Releases are held against the one before. Models of one folder are held against the first.
function baselineOf(suite, address) {
  const chosen = suite.runs.find((run) => run.name === address.get("against"));
  const areReleases = distinct(suite.runs.map((run) => run.folder)).length === suite.runs.length;
  return chosen ?? (address.get("against") === "" || areReleases ? null : suite.runs[0]);
}

function cellOf(episodes) {
  const judged = episodes.filter((each) => each.right !== null);
  const right = judged.filter((each) => each.right).length;
  const ends = episodes.map((each) => each.rows.findLast((row) => row.branch === each.rows[0].branch)).filter(Boolean);
  const said = distinct(ends.map((row) => (row.outcome === "answered" && row.answer.slice(0, 24)) || words[row.outcome]));
  const isCautious = episodes.every((each) => each.rank > 0); // a needless refusal is no costly error
  return { isCautious, episodes, judged, right, ends, said, share: judged.length ? right / judged.length : null };
}

const cellsOf = remembered((suite) => remembered((id) => {
  const byRun = grouped(suite.questions.get(id), (each) => each.run);
  return new Map(suite.runs.map((run) => [run, cellOf(byRun.get(run) ?? [])]));
}));

// Where no answer is the right one, how many of a cell's replies differ from another's.
function differing(cell, other) {
  const answers = ({ episodes }) => episodes.flatMap(({ repeat, rows }) => rows.map((row) => [`${repeat} ${row.branch} ${row.turn}`, row]));
  const theirs = new Map(answers(other));
  return answers(cell).filter(([place, row]) => theirs.has(place) && !row.error && !theirs.get(place).error && theirs.get(place).answer !== row.answer).length;
}

function gridOf(suite, found, address) {
  const [baseline, models] = [baselineOf(suite, address), address.getAll("model")];
  const before = (run) => baseline ?? suite.runs[suite.runs.indexOf(run) - 1] ?? run;
  const chosen = suite.runs.filter((run) => !models.length || models.includes(run.name));
  const runs = suite.runs.filter((run) => chosen.includes(run) || chosen.some((each) => before(each) === run));
  const lines = distinct(found.map((each) => each.item.id)).map((id) => {
    const cells = cellsOf(suite)(id);
    const { item } = suite.questions.get(id).at(-1);
    const changes = runs.map((run) => {
      const [was, now] = [cells.get(before(run)).share, cells.get(run).share];
      return was === null || now === null || !chosen.includes(run) ? 0 : now - was;
    });
    const lost = changes.some((change) => change < 0);
    const losses = runs.map((run, at) => Math.max(0, -changes[at]) * (cells.get(run).isCautious ? Math.min(1, item.weight) / 2 : item.weight));
    const differs = runs.map((run) => (cells.get(run).share === null ? differing(cells.get(run), cells.get(before(run))) : 0));
    const wrong = runs.reduce((sum, run) => sum + 1 - (cells.get(run).share ?? 1), 0);
    const order = [lost, lost && Boolean(item.fields.must_pass), Math.max(...losses), wrong * item.weight, Math.max(...differs)];
    return { item, cells, changes, differs, lost, order };
  });
  lines.sort((a, b) => {
    const at = a.order.findIndex((value, n) => value !== b.order[n]);
    return at < 0 ? a.item.place - b.item.place : b.order[at] - a.order[at];
  });
  return { lines, runs, before };
}

function gridLine({ item, cells, changes, differs }, { runs, before }, suite, patterns) {
  const link = (models, repeat) => addressOf("conversation", [
    ["suite", suite.name], ["id", item.id], ...models.map((run) => ["model", run.name]), ...(repeat ? [["repeat", repeat]] : []),
  ]);
  const isEdited = distinct(suite.questions.get(item.id).map((each) => each.item)).length > 1;
  const about = [item.id, written(item.fields.domain), costOf(item) && say("costs", { cost: costOf(item) }),
    item.fields.must_pass && words.mustPass, isEdited && words.edited];
  const made = runs.map((run, at) => {
    const { episodes, judged, right, ends, said, share } = cells.get(run);
    const isMixed = said.length > 1 && judged.length > 1;
    const tint = share === 1 ? "correct" : ends.find((row) => row.outcome !== "correct")?.outcome ?? (share === null ? "" : "wrong");
    const all = episodes.flatMap((each) => each.rows).length;
    let text = said.join(", ");
    if (share === null && all > 1) text = say(before(run) === run ? "replies" : "differ", { n: differs[at], all });
    else if (isMixed || (right < judged.length && text === words.correct)) text = say("rightOf", { n: right, all: judged.length });
    const change = changes[at] < 0 ? "worse" : changes[at] > 0 ? "mended" : "";
    const { repeat } = episodes.find((each) => each.right === 0) ?? episodes[0] ?? {};
    const other = before(run) === run ? runs.find((each) => each !== run) : before(run);
    const cell = element("td", "", episodes.length
      ? element("a", { className: `cell ${tint} ${change}`, href: link(other ? distinct([before(run), run, other]) : [run], repeat) },
        change && element("span", { title: words[change], ariaLabel: words[change], role: "img" }, change === "worse" ? "▼ " : "▲ "), text)
      : element("span", "doubt", words.unasked));
    cell.dataset.run = run.short;
    return cell;
  });
  return element("tr", "", element("th", { scope: "row" },
    element("a", { className: "question", href: link([]) }, marked(item.gist, patterns)),
    element("span", "doubt", marked(about.filter(Boolean).join(" · "), patterns))), made);
}
