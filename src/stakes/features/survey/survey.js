"use strict";
// Answers stay in this browser until they are saved as a file that `--answers` reads.
const $ = (id) => document.getElementById(id);
const questions = [...document.querySelectorAll("article")];
const codes = questions.map((each) => each.dataset.code), key = `stakes ${codes.join("")}`;
const chosen = () => questions.map((each) => each.querySelector(":checked")?.value ?? "");
const blank = () => ({ name: Math.random().toString(36).slice(2, 8), answers: [], saved: false });
let form = blank();

function show() {
  const done = chosen().filter(Boolean).length;
  $("count").textContent = `${done} / ${questions.length}`;
  $("save").disabled = !done;
  $("saved").hidden = $("again").hidden = !form.saved;
}

function keep(changes) {
  Object.assign(form, changes);
  show();
  try {
    localStorage[key] = JSON.stringify(form);
  } catch {
    onbeforeunload = (event) => void (form.saved || event.preventDefault());
  }
}

function fill() {
  questions.forEach((each, number) => {
    for (const input of each.querySelectorAll("input")) input.checked = input.value === form.answers[number];
  });
  show();
}

addEventListener("change", () => keep({ answers: chosen(), saved: false }));

$("save").onclick = (event) => {
  if (event.detail > 1) return;
  const line = (cells) => `${cells.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(",")}\r\n`;
  const file = new Blob(["\ufeff", line(codes), line(chosen())], { type: "text/csv" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: `answers-${form.name}.csv` }).click();
  keep({ saved: true });
};

$("again").onclick = (event) => {
  if (event.detail > 1) return;
  keep(blank());
  fill();
  scrollTo(0, 0);
};

// A held Enter would save a file again and again.
addEventListener("keydown", (event) => void (event.repeat && event.key === "Enter" && event.preventDefault()));

try {
  // What has been saved is not shown to whoever opens the page next.
  const kept = JSON.parse(localStorage[key]);
  if (!kept.saved) form = kept;
} catch {
  // Nothing was kept.
}
fill();
