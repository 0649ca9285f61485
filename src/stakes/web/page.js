"use strict";
// Whatever comes from the server is set as text, never as markup.
const $ = (id) => document.getElementById(id);
const KEYS = "123456789abcdefghijklmnopqrstuvwxyz";
const WORDS = JSON.parse($("words").textContent), LANGUAGES = Object.keys(WORDS.language);
let state, task, language = "en";
let at = 0; // the task in view; one past the last is the closing screen
let active = 0; // the question that the keys answer
let busy = false, finished = false;
// For this long after an answer, the same key or any click is its echo: nobody has read on yet.
const ECHO_MS = 350;
let echo = null;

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

// The second click of a double-click would land on whatever has come in the first one's place.
const once = (action) => (event) => void (event.detail > 1 || act(action));

function button(className, action, ...children) {
  return Object.assign(make("button", className, ...children), { onclick: once(action) });
}

const showBusy = () => $("work").setAttribute("aria-busy", busy || echo !== null);

function awaitEcho(key) {
  clearTimeout(echo?.timer);
  const end = () => {
    echo = null;
    showBusy();
  };
  echo = { key, timer: setTimeout(end, ECHO_MS) };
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
  busy = true;
  showBusy();
  try {
    await action();
    $("fault").hidden = true;
  } catch (error) {
    $("fault").textContent = word("fault", { cause: error.message });
    $("fault").hidden = false;
  }
  busy = false;
  showBusy();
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

// Where each question needs a choice of its own, an earlier one keeps what it has.
const isTaken = (number, value) =>
  task.distinct && task.questions.slice(0, number).some((each) => task.answers[each.name] === value);

async function answer(number, choice, key) {
  const { questions } = task;
  if (isTaken(number, choice)) return;
  task.answers = await call("/answer", { task: at, question: questions[number].name, choice });
  const open = questions.findIndex((each) => !(each.name in task.answers));
  const wasDone = state.done[at];
  state.done[at] = open < 0;
  // Someone who came back to a task passes through all its questions again.
  if (open < 0 && !(wasDone && number + 1 < questions.length)) {
    await go(nextOpen(at + 1));
  } else {
    active = open < 0 ? number + 1 : open;
    draw();
    document.querySelector(".active").scrollIntoView({ block: "nearest" });
  }
  awaitEcho(key);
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
  // What leads up to the reply scrolls by itself, so that the reply is in view.
  const earlier = said.splice(0, turns.length - (turns.at(-1)?.[0] === "assistant"));
  if (earlier.length) {
    const box = Object.assign(make("div", "earlier", ...earlier), { tabIndex: 0 });
    const whole = make("button", "whole", word("whole"));
    whole.onclick = () => {
      box.classList.add("open");
      whole.remove();
    };
    said.unshift(whole, box);
  }
  if (say(text)) said.push(words(say(text)));
  return make("article", half ? "card half" : "card", make("h2", "", say(title)), ...said);
}

function question({ name, text, choices }, number) {
  const buttons = choices.map((choice, index) => {
    const made = button("choice", () => echo || answer(number, choice.value),
      make("kbd", "", KEYS[index] || ""), make("b", "", say(choice.name)),
      make("span", "about", say(choice.about)));
    made.value = choice.value;
    made.disabled = isTaken(number, choice.value);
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
    person: state.person,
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
  // A narrow page has room for the choices' names alone, so what they mean stands below the texts.
  const explained = task?.questions[active].choices.filter((each) => say(each.about)) ?? [];
  $("meanings").replaceChildren(...explained.flatMap((each) => [make("dt", "", say(each.name)), make("dd", "", say(each.about))]));
  $("intro").classList.toggle("read", at > 0);
  for (const box of document.querySelectorAll(".earlier")) {
    box.previousSibling.hidden = box.scrollHeight <= box.clientHeight;
    box.scrollTop = box.scrollHeight;
  }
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
for (const [id, action] of Object.entries(actions)) $(id).onclick = once(action);

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  // A held Enter would click its button again and again.
  if (event.repeat && key === "enter") event.preventDefault();
  if (event.repeat) return;
  if (key === echo?.key) return awaitEcho(key);
  const choice = task?.questions[active].choices.find((_, index) => KEYS[index] === key);
  const move = { arrowleft: actions.back, arrowright: actions.skip }[key];
  if (!choice && !move) return;
  event.preventDefault();
  act(choice ? () => answer(active, choice.value, key) : move);
});

act(async () => {
  state = await call("/state");
  language = sessionStorage.language || state.language;
  await go(nextOpen(0));
});
