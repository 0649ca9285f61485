// One item's conversations: alone, or side by side with their differences marked.
const KEYS = ["answer", "expected", "must_say", "correct_facts"];
const SHOWN_APART = ["outcome", "answer", "rule", "settled", "error", "branch", "turn", "label"];
const tag = (outcome, patterns = []) => element("span", `tag ${outcome}`, marked(words[outcome], patterns));
const written = (cell) => valuesOf(cell).join(" / ");

function keyOf({ fields }) {
  if (fields.answerable === false) return words.decline;
  const key = written(fields[KEYS.find((name) => fields[name] !== undefined)]);
  const option = /^[A-Z]$/.test(key) && fields.choices?.[key.charCodeAt(0) - 65];
  return option ? `${key}. ${option}` : key;
}

function costOf(item) {
  return item.cost === null ? written(item.fields.cost) : item.cost.toLocaleString("en");
}

function terms(pairs, patterns) {
  return element("dl", "terms", pairs.filter(([, text]) => text).map(([term, text]) => (
    element("div", "", element("dt", "", term), element("dd", "", marked(text, patterns))))));
}

function facts(item, patterns) {
  const cells = (some) => Object.entries(some ?? {}).map(([name, cell]) => [name, written(cell)]);
  const first = [
    [words.key, keyOf(item)], [words.cost, costOf(item)], [words.domain, written(item.fields.domain)],
    [words.mustPass, item.fields.must_pass && words.yes], ...cells(item.others),
  ];
  return [terms(first, patterns), element("details", "fields", element("summary", "", words.fields), terms(cells(item.fields), patterns))];
}

function gradeOf({ row, verdict }, patterns) {
  const details = Object.entries(row).filter(([name]) => !SHOWN_APART.includes(name)).map(([name, cell]) => [name, written(cell)]);
  const reason = row.answer ? say(row.rule ? "readBy" : "read", row) : row.rule && say("gradedBy", row);
  const labels = row.label.filter((label) => label !== "unsettled");
  return element("div", "grade",
    element("div", "tags", tag(row.outcome, patterns),
      !row.error && element("span", row.settled ? "doubt" : "unsettled", marked(row.settled ? words.settled : words.unsettled, patterns)),
      labels.map((label) => element("code", "tag", marked(label, patterns))),
      reason && element("span", "doubt", marked(reason, patterns))),
    verdict && element("p", "reasoning", element("b", "", words.verdict), " ", marked(verdict, patterns)),
    row.error && element("p", "reasoning", marked(row.error, patterns)),
    details.length && element("details", "fields", element("summary", "", words.details), terms(details, patterns)));
}

function turnOf(turn, patterns, other = turn, name = "") {
  return element("div", `turn ${turn.role}${name ? " named" : ""}`,
    element("span", "role", name || (words[turn.role] ?? turn.role)),
    element("div", "",
      turn.reasoning && element("p", "reasoning", marked(turn.reasoning, patterns)),
      element("p", "", marked(turn.text, patterns, other.text || turn.text)),
      turn.grades.map((grade) => gradeOf(grade, patterns))));
}

// Turn by turn. What all were told is shown once, and so is what came before a fork.
function talkOf(episodes, patterns) {
  const sides = episodes.map(threadsOf);
  const branches = distinct(sides.flat().map((thread) => thread.branch));
  const seen = new Set();
  const threads = branches.map((branch) => {
    const own = sides.map((side) => side.find((thread) => thread.branch === branch)?.turns ?? []);
    let story = "";
    const steps = Array.from({ length: Math.max(...own.map((turns) => turns.length)) }, (_, at) => {
      const turns = own.map((each) => each[at]);
      const first = turns.find(Boolean);
      const second = turns.find((turn) => turn && turn.text !== first.text);
      const isGraded = turns.some((turn) => turn?.grades.length);
      story += JSON.stringify(turns.map((turn) => turn?.text));
      if (seen.has(story) && !isGraded) return null;
      seen.add(story);
      const isShared = first.role !== "assistant" && turns.every((turn) => turn?.text === first.text);
      if (isShared || sides.length === 1) return turnOf(first, patterns);
      const nameOf = (turn, { run }) => (turn.role === "assistant" ? run.name : `${run.name} · ${words[turn.role]}`);
      return element("div", "sides", turns.map((turn, side) => (
        turn ? turnOf(turn, patterns, turn === first ? second : first, nameOf(turn, episodes[side])) : element("div", ""))));
    });
    return element("div", "thread",
      branches.length > 1 && branch && element("h5", "", element("code", "", branch)),
      steps.includes(null) && element("p", "doubt", words.forked), steps);
  });
  const versions = grouped(episodes, (each) => each.item);
  return element("div", "talk",
    [...versions].map(([item, some]) => [
      versions.size > 1 && element("h5", "", some.map((each) => each.run.name).join(", ")), facts(item, patterns)]),
    episodes.some((each) => !each.talk) && element("p", "caveat", words.textless),
    threads);
}
