"use strict";
// Whatever comes from the server is set as text, never as markup.
const $ = (id) => document.getElementById(id);
const KEYS = "123456789abcdefghijklmnopqrstuvwxyz";
const WORDS = JSON.parse($("words").textContent), LANGUAGES = Object.keys(WORDS.language);
let state, task, language = "en";
let at = 0; // the task in view; one past the last is the closing screen
let active = 0; // the question that the keys answer
let busy = false, finished = false;

const say = (text) => (typeof text === "string" ? text : text[language] || Object.values(text)[0]);
const word = (name, values = {}) =>
  say(WORDS[name]).replace(/\{(\w+)\}/g, (_, key) => values[key]);
const otherLanguage = () => LANGUAGES[(LANGUAGES.indexOf(language) + 1) % LANGUAGES.length];
const nextOpen = (from) => {
  const found = state.done.indexOf(false, from);
  return found < 0 ? state.done.length : found;
};

function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function button(className, action, ...children) {
  return Object.assign(make("button", className, ...children), { onclick: () => act(action) });
}

async function call(path, body) {
  const options = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(path + location.search, options).catch(() => {
    throw new Error(word("stopped"));
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// One thing at a time. A key pressed meanwhile is dropped, or it would answer a task not yet seen.
async function act(action) {
  if (busy || finished) return;
  $("work").setAttribute("aria-busy", (busy = true));
  try {
    await action();
    $("fault").hidden = true;
  } catch (error) {
    $("fault").textContent = word("fault", { cause: error.message });
    $("fault").hidden = false;
  }
  $("work").setAttribute("aria-busy", (busy = false));
}

async function go(index) {
  if (index < 0 || index > state.done.length) return;
  task = index < state.done.length ? await call(`/task/${index}`) : null;
  at = index;
  active = task ? Math.max(0, task.questions.findIndex((each) => !(each.name in task.answers))) : 0;
  draw();
  $("questions").scrollTop = 0;
  scrollTo(0, 0);
}

async function answer(number, choice) {
  const { questions } = task;
  task.answers = await call("/answer", { task: at, question: questions[number].name, choice });
  const open = questions.findIndex((each) => !(each.name in task.answers));
  const wasDone = state.done[at];
  state.done[at] = open < 0;
  // Someone who came back to a task passes through all its questions again.
  if (open < 0 && !(wasDone && number + 1 < questions.length)) return go(nextOpen(at + 1));
  active = open < 0 ? number + 1 : open;
  draw();
  document.querySelector(".active").scrollIntoView({ block: "nearest" });
}

async function finish() {
  await call("/finish", {});
  [finished, task] = [true, null];
  draw();
}

function panel({ title, text, turns, half }) {
  const words = (content) => Object.assign(make("p", "", content), { dir: "auto" });
  const said = turns.map(([role, content]) =>
    make("div", `turn ${role}`, make("span", "role", say(state.roles[role] || role)), words(content)));
  if (say(text)) said.push(words(say(text)));
  return make("article", half ? "card half" : "card", make("h2", "", say(title)), ...said);
}

function question({ name, text, choices }, number) {
  const buttons = choices.map((choice, index) => {
    const made = button("choice", () => answer(number, choice.value),
      make("kbd", "", KEYS[index] || ""), make("b", "", say(choice.name)),
      make("span", "about", say(choice.about)));
    made.value = choice.value;
    made.setAttribute("aria-pressed", task.answers[name] === choice.value);
    return made;
  });
  const group = make("div", number === active ? "card active" : "card", make("h2", "", say(text)), ...buttons);
  group.setAttribute("role", "group");
  group.setAttribute("aria-label", say(text));
  return group;
}

function ending(left) {
  const card = (heading, text, ...rest) =>
    make("article", "card end", make("h2", "", heading), make("p", "", text), ...rest);
  if (finished) return card(word("finished"), word("closing"));
  if (!left) return card(word("done"), word("saved"), button("", finish, word("results")));
  return card(word("skipped", { left }), word("bias"), button("", () => go(nextOpen(0)), word("first")));
}

function draw() {
  const total = state.done.length, done = state.done.filter(Boolean).length;
  const words = {
    title: say(state.title),
    intro: task ? say(state.intro) : "",
    count: word("count", { done, total }),
    language: WORDS.language[otherLanguage()],
    finish: word("finish"),
    back: word("back"),
    skip: state.done[at] ? word("next") : word("skip"),
    place: task ? word("place", { number: at + 1 }) : "",
  };
  for (const [id, text] of Object.entries(words)) $(id).textContent = text;
  document.documentElement.lang = word("tag");
  document.title = `${words.title} · Stakes`;
  Object.assign($("progress"), { max: total, value: done });
  $("back").disabled = at === 0;
  $("skip").hidden = !task;
  $("asking").hidden = $("finish").hidden = $("language").hidden = finished;
  $("panels").replaceChildren(...(task ? task.panels.map(panel) : [ending(total - done)]));
  $("questions").replaceChildren(...(task ? task.questions.map(question) : []));
}

const actions = {
  back: () => go(at - 1),
  skip: () => go(at + 1),
  finish,
  language: () => {
    language = sessionStorage.language = otherLanguage();
    draw();
  },
};
for (const [id, action] of Object.entries(actions)) $(id).onclick = () => act(action);

addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const choice = task?.questions[active].choices.find((_, index) => KEYS[index] === key);
  const move = { arrowleft: actions.back, arrowright: actions.skip }[key];
  if (!choice && !move) return;
  event.preventDefault();
  act(choice ? () => answer(active, choice.value) : move);
});

act(async () => {
  state = await call("/state");
  language = sessionStorage.language || state.language;
  await go(nextOpen(0));
});
