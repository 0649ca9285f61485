"use strict";
// The transcript browser. Text from users and models only ever enters the page as text nodes.
const PAGE = 20;
const SOUND = ["correct", "abstained", "answered"];
const byId = (id) => document.getElementById(id);
const words = JSON.parse(byId("transcripts").dataset.words);
const filters = ["suite", "model", "outcome", "label"];

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

const tag = (outcome) => element("span", `tag ${outcome}`, words[outcome]);

function turn(said) {
  const tags = said.outcome && element("div", "tags", tag(said.outcome),
    ...(said.labels ?? []).map((label) => element("code", "tag", label)),
    said.answer && element("span", "doubt", `${words.read} ${said.answer} `,
      said.rule && element("code", "", `(${said.rule})`)));
  return element("div", `turn ${said.role}`, element("span", "role", words[said.role]),
    element("div", "",
      said.reasoning && element("p", "reasoning", said.reasoning),
      element("p", "", said.text),
      tags,
      said.remark && element("p", "reasoning", said.remark)));
}

function card(episode) {
  const asked = episode.turns.find((said) => said.role === "user")?.text ?? episode.turns[0]?.remark;
  const place = [episode.suite[0], episode.model[0], episode.id + (episode.repeat ? ` #${episode.repeat + 1}` : "")];
  const made = element("details", "episode", element("summary", "",
    ...episode.outcome.map(tag),
    element("span", "gist", asked?.slice(0, 200)),
    element("span", "place", place.join(" · "))));
  made.addEventListener("toggle", () => made.append(element("div", "threads",
    ...episode.threads.map((thread) => element("div", "thread",
      thread.branch && element("h5", "", element("code", "", thread.branch)), ...thread.turns.map(turn))))), { once: true });
  return made;
}

async function unpack() {
  const text = atob(byId("archive").textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const runs = await new Response(stream).json();
  const distinct = (values) => [...new Set(values.filter(Boolean))];
  const wentWell = (episode) => episode.outcome.every((outcome) => SOUND.includes(outcome));
  return runs.flatMap((run) => run.episodes.map((episode, place) => {
    const turns = episode.threads.flatMap((thread) => thread.turns);
    return {
      ...episode, place, turns, suite: [run.suite], model: [run.model],
      outcome: distinct(turns.map((said) => said.outcome)),
      label: distinct(turns.flatMap((said) => said.labels ?? [])),
    };
  })).sort((one, other) => wentWell(one) - wentWell(other) || one.place - other.place); // the runs take turns
}

function searchable(episode) {
  episode.lowered ??= [episode.id, ...episode.turns.flatMap((said) => [said.text, said.reasoning, said.remark])]
    .join("\n").toLowerCase();
  return episode.lowered;
}

unpack().then((episodes) => {
  let matches = [];
  function showMore() {
    const shown = byId("episodes").childElementCount;
    byId("episodes").append(...matches.slice(shown, shown + PAGE).map(card));
    byId("more").hidden = matches.length <= shown + PAGE;
  }
  function search() {
    const query = byId("search").value.trim().toLowerCase();
    const chosen = filters.map((name) => [name, byId(`filter-${name}`).value]).filter(([, value]) => value);
    matches = episodes.filter((episode) => chosen.every(([name, value]) => episode[name].includes(value))
      && (!query || searchable(episode).includes(query)));
    byId("found").textContent = words.found
      .replace("{n}", matches.length.toLocaleString()).replace("{all}", episodes.length.toLocaleString());
    byId("episodes").replaceChildren();
    showMore();
  }
  for (const name of filters) {
    const select = byId(`filter-${name}`);
    const values = new Set(episodes.flatMap((episode) => episode[name]));
    values.forEach((value) => select.add(new Option(name === "outcome" ? words[value] : value, value)));
    select.parentElement.hidden = values.size < (name === "label" ? 1 : 2);
    select.addEventListener("change", search);
  }
  byId("search").addEventListener("input", search);
  byId("more").addEventListener("click", showMore);
  search();
});
