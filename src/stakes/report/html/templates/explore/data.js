// The packed conversations, as archive.py writes them.
const SOUND = ["correct", "abstained", "answered"];
const LEVELS = { low: 1, medium: 2, high: 3 }; // only to order by, where no suite has priced them

async function unpack(id) {
  const text = atob(byId(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const textsOf = remembered(async (id) => byId(id) && unpack(id));

async function loadSuite(pack, number) {
  const suite = await unpack(pack.id);
  const prefixed = (prefix, cells) => Object.entries(cells ?? {}).map(([name, cell]) => [`${prefix}.${name}`, cell]);
  suite.items.forEach((item, at) => {
    item.part = `texts-${number}-${Math.floor(at / suite.itemsAPart)}`;
    item.place = at;
    item.weight = item.cost ?? (Number(item.fields.cost) || LEVELS[item.fields.cost] || 1);
    item.cells = Object.fromEntries([["id", item.id], ...prefixed("item", item.fields), ...prefixed("columns", item.others)]);
    delete item.cells["item.id"];
  });
  setGists(suite.items);
  // What every run's name begins with, such as a provider, need not fill each column.
  const stems = [...suite.runs[0].name.matchAll(/[/:[(]/g)].map(({ index, input }) => input.slice(0, index + 1));
  const stem = stems.findLast((each) => suite.runs.length > 1 && suite.runs.every((run) => run.name.startsWith(each))) ?? "";
  suite.runs.forEach((run, place) => {
    run.short = run.name.slice(stem.length, /[[(]$/.test(stem) && /^[^[\]()]*.$/.test(run.name.slice(stem.length)) ? -1 : undefined);
    run.cells = Object.fromEntries(prefixed("condition", run.condition));
    run.episodes = run.items.map((item, at) => {
      const rows = run.rows[at].map((row) => suite.rows[row]);
      const wentWell = run.right[at] !== 0 && rows.every((row) => SOUND.includes(row.outcome));
      const isWrong = run.right[at] === 0 && !rows.every((row) => row.outcome === "abstained");
      return {
        suite, run, at, rows, key: `${place}:${at}`, item: suite.items[item], repeat: run.repeats[at],
        right: run.right[at], seconds: run.seconds[at], rank: isWrong ? 0 : wentWell ? 2 : 1, talk: null, pack: null,
      };
    });
  });
  suite.questions = grouped(suite.runs.flatMap((run) => run.episodes), (episode) => episode.item.id);
  return suite;
}

// Gives each of these its `talk`, unless the page had no room for its texts.
async function loadTexts(episodes) {
  const parts = grouped(episodes.filter((each) => !each.talk), (each) => each.item.part);
  await Promise.all([...parts].map(async ([part, some]) => {
    const pack = await textsOf(part);
    if (pack) for (const each of some) [each.pack, each.talk] = [pack, pack.talks[each.key]];
  }));
}

// The branches of an episode. Each graded turn has its rows, with the grader's words.
function threadsOf({ talk, pack, rows, item }) {
  const threads = (talk?.[0] ?? []).map(([branch, turns]) => ({
    branch, turns: turns.map(([role, text, reasoning]) => ({ role, text: pack.texts[text], reasoning: pack.texts[reasoning], grades: [] })),
  }));
  const blank = (role, text) => ({ role, text, reasoning: "", grades: [] });
  if (!threads.length) threads.push({ branch: "", turns: item.asked ? [blank("user", item.asked)] : [] });
  rows.forEach((row, at) => {
    const { turns } = threads.find((thread) => thread.branch === row.branch) ?? threads[0];
    let turn = turns.filter((each) => each.role === "assistant").at(row.turn);
    if (!turn) turns.push(turn = blank("assistant", "")); // a failed call has a grade but no reply
    const asked = turns.slice(0, turns.indexOf(turn)).findLast((each) => each.role === "user")?.text;
    turn.grades.push({ row, verdict: talk ? pack.texts[talk[1][at]] : "", response: turn.text, reasoning: turn.reasoning, asked });
  });
  return threads;
}

// The first of an episode's texts whose number passes a test.
function textWhere({ talk, pack }, test) {
  if (!talk) return null;
  for (const thread of talk[0]) {
    for (const turn of thread[1]) if (test(turn[1]) || test(turn[2])) return pack.texts[test(turn[1]) ? turn[1] : turn[2]];
  }
  return talk[1].some(test) ? pack.texts[talk[1].find(test)] : null;
}

// The places in its run of the episodes that a figure counts: all, with a hit, or with a miss.
function membersOf(suite, figure, part) {
  const gaps = suite.sets[figure.sets[["", "hits", "misses"].indexOf(part)] ?? figure.sets[0]];
  let place = 0;
  return gaps && new Set(gaps.map((gap) => (place += gap)));
}
