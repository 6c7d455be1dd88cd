"use strict";
// The markers' page. Students' text reaches it only as templates that render.py has made safe.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { cases, questions } = data;
const UNMARKED = { typed: null, items: null, comment: "", time: 0 };

// Work is stored under a key for each answer, so that two open tabs cannot overwrite each other's.
const prefix = JSON.stringify(["coursework", data.assignment, data.marker, data.second]);
const memory = new Map();
let isStored = true;

function recall(key) {
  if (isStored) {
    try {
      return JSON.parse(localStorage.getItem(prefix + key));
    } catch {
      isStored = false;
    }
  }
  return memory.get(key) ?? null;
}

function remember(key, value) {
  memory.set(key, value);
  try {
    localStorage.setItem(prefix + key, JSON.stringify(value));
  } catch {
    cases.forEach((each) => memory.has(each.id) || memory.set(each.id, recall(each.id)));
    isStored = false;
  }
}

function workOn(each) {
  const work = recall(each.id);
  // Work is for the same students only, and not for last year's identical answer.
  return work?.students.some((alias) => alias in each.students) ? work : UNMARKED;
}

// This is the sum that gradebook/rubric.py makes, which has the last word.
function markOf(each, work = workOn(each)) {
  if (!work.items) return work.typed;
  const { items, start, points } = questions[each.question];
  const applied = items.filter((item) => work.items.includes(item.text));
  if (!items.length || applied.length < work.items.length) return null;
  const total = applied.reduce((sum, item) => sum + item.marks, start);
  return Number(Math.min(Math.max(total, 0), points).toFixed(6));
}

let at = Math.max(0, cases.findIndex((each) => each.id === recall("place")));
const here = () => cases[at];
const question = () => questions[here().question];
const isUnsaved = () => cases.some((each) => workOn(each).time > (recall("saved") ?? 0));
const linesOf = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);

function say(text) {
  const warning = isStored ? "" : "This browser will not keep your work. Save it to a file before you leave.";
  byId("notice").textContent = text || warning;
  byId("notice").hidden = !(text || warning);
}

function change(values) {
  const work = workOn(here());
  const time = Math.max(Date.now(), work.time + 1);
  remember(here().id, { ...work, ...values, time, students: Object.keys(here().students) });
  showWork();
}

const give = (mark) => change({ typed: mark, items: null });
const apply = (items) => change({ typed: null, items: items.map((item) => item.text) });

function toggle(item) {
  const applied = question().items.filter((other) => workOn(here()).items?.includes(other.text));
  const others = applied.filter((other) => other !== item && !(item.group && other.group === item.group));
  apply(applied.includes(item) ? others : [...others, item]);
}

// Use the rubric where it gives the mark, so that the student sees the items and a new value reaches them.
function giveByRubric(mark, items) {
  if (markOf(here(), { items: items.map((item) => item.text) }) === mark) apply(items);
  else give(mark);
}

function giveFull() {
  const { items, start, points } = question();
  const isBest = (item) => !item.group || items.every((o) => o.group !== item.group || o.marks <= item.marks);
  giveByRubric(points, start ? [] : items.filter((item) => item.marks > 0 && isBest(item)));
}

function reuse(line) {
  const lines = linesOf(workOn(here()).comment);
  change({ comment: (lines.includes(line) ? lines.filter((other) => other !== line) : [...lines, line]).join("\n") });
}

// A comment keeps its number while there are at most nine. After that the commonest have the keys.
function usedComments() {
  const counts = new Map();
  const works = cases.filter((each) => each.question === here().question).map(workOn);
  for (const line of works.flatMap((work) => linesOf(work.comment))) counts.set(line, (counts.get(line) ?? 0) + 1);
  const known = (recall(`comments of ${here().question}`) ?? []).filter((line) => counts.has(line));
  const lines = [...new Set([...known, ...counts.keys()])];
  remember(`comments of ${here().question}`, lines);
  return lines.length > 9 ? lines.sort((a, b) => counts.get(b) - counts.get(a)) : lines;
}

function showComments(work) {
  const buttons = usedComments().map((line, n) => {
    const button = Object.assign(document.createElement("button"), { className: "item", onclick: () => reuse(line) });
    button.append(Object.assign(document.createElement("kbd"), { textContent: n < 9 ? n + 1 : "·" }), line);
    button.ariaPressed = linesOf(work.comment).includes(line);
    return button;
  });
  byId("comments").replaceChildren(...buttons);
  byId("reuse").hidden = !buttons.length;
}

function showWork() {
  const work = workOn(here());
  if (document.activeElement !== byId("mark")) {
    byId("mark").value = markOf(here()) ?? "";
    byId("mark").ariaInvalid = false;
  }
  if (document.activeElement !== byId("comment")) {
    byId("comment").value = work.comment;
    showComments(work);
  }
  byId("items").querySelectorAll("button").forEach((button, n) => {
    button.ariaPressed = Boolean(work.items?.includes(question().items[n].text));
  });
  const marked = cases.filter((each) => markOf(each) !== null).length;
  byId("progress").textContent = `${marked} of ${cases.length} marked`;
  byId("save").classList.toggle("main", isUnsaved());
  say("");
}

function show(index) {
  at = (index + cases.length) % cases.length;
  remember("place", here().id);
  const [title, items, scheme] = byId(`question-${here().question}`).content.cloneNode(true).children;
  items.querySelectorAll("button").forEach((button, n) => (button.onclick = () => toggle(question().items[n])));
  byId("title").replaceChildren(title);
  byId("items").replaceChildren(items);
  byId("scheme").replaceChildren(scheme);
  byId("answer").replaceChildren(byId(`case-${here().id}`).content.cloneNode(true));
  byId("out-of").textContent = `/ ${question().points}`;
  byId("place").textContent = `Answer ${at + 1} of ${cases.length}`;
  byId("accept").hidden = here().automatic === null;
  byId("automatic").textContent = `the tests' ${here().automatic}`;
  document.activeElement.blur();
  [window, byId("answer"), byId("panel")].forEach((part) => part.scrollTo(0, 0));
  showWork();
}

function nextUnmarked() {
  const step = cases.findIndex((_, n) => markOf(cases[(at + 1 + n) % cases.length]) === null);
  if (step >= 0) show(at + 1 + step);
  else say("Everything is marked. Press s to save your marks, and send that file to the lecturer.");
}

function save() {
  const marks = cases.filter((each) => workOn(each).time).map((each) => {
    const { items, comment, time } = workOn(each);
    const mark = markOf(each);
    const { id, question, students } = each;
    return { id, question, students, mark, items: mark === null ? null : items, comment, time };
  });
  const { assignment, marker, second } = data;
  const text = JSON.stringify({ assignment, marker, second, questions, marks }, null, 1);
  const download = `${assignment}-${marker}${second ? "-second" : ""}.json`;
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download }).click();
  remember("saved", Math.max(0, ...marks.map((mark) => mark.time)));
  showWork();
  say(`Your browser is saving ${download}. Send it to the lecturer.`);
}

// Going on from a saved file, as on another computer. The newer work on each answer is kept.
async function openSaved(file) {
  try {
    const saved = JSON.parse(await file.text());
    if (["assignment", "marker", "second"].some((key) => saved[key] !== data[key])) throw new Error();
    for (const { id, students, mark, items, comment, time } of saved.marks) {
      const each = cases.find((other) => other.id === id);
      const work = { typed: items ? null : mark, items, comment, time, students: Object.keys(students) };
      if (each && time > workOn(each).time) remember(id, work);
    }
    showWork();
  } catch {
    say(`${file.name} was not saved from this page.`);
  }
  byId("file").value = "";
}

function typeMark() {
  const text = byId("mark").value.trim().replace(",", ".");
  const isValid = /^(\d+\.?\d*|\.\d+)$/.test(text) && Number(text) <= question().points;
  give(isValid ? Number(text) : null);
  byId("mark").ariaInvalid = text && !isValid ? "true" : "false";
  if (text && !isValid) say(`Give a mark from 0 to ${question().points}.`);
}

const ACTIONS = [
  ["accept", ["a"], () => here().automatic !== null && give(here().automatic)],
  ["full", ["f"], giveFull],
  ["half", ["h"], () => give(question().points / 2)],
  ["zero", ["0"], () => giveByRubric(0, [])],
  ["type", ["m"], () => (byId("mark").focus(), byId("mark").select())],
  ["clear", ["x"], () => give(null)],
  ["comment", ["c"], () => byId("comment").focus()],
  ["next-unmarked", ["enter", "n"], nextUnmarked],
  ["back", ["arrowleft"], () => show(at - 1)],
  ["forward", ["arrowright"], () => show(at + 1)],
  ["save", ["s"], save],
  ["open", ["o"], () => byId("file").click()],
];

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.key === "Shift") return;
  // The top row's position counts too, because some keyboards need Shift for its digits.
  const key = event.code.match(/^Digit(\d)$/)?.[1] ?? event.key.toLowerCase();
  if (event.target.matches("#mark, #comment")) {
    if (key !== "escape" && (key !== "enter" || event.shiftKey)) return;
    if (key === "escape" || event.target.ariaInvalid !== "true") event.target.blur();
    return event.preventDefault();
  }
  if (key === "enter" && event.target.matches("button, a")) return;
  const wasChoosing = byId("reuse").classList.contains("choosing");
  byId("reuse").classList.toggle("choosing", key === "r" && !wasChoosing);
  const action = ACTIONS.find(([, keys]) => keys.includes(key));
  if (/^[1-9]$/.test(key)) {
    if (wasChoosing) byId("comments").children[key - 1]?.click();
    else if (question().items.length) byId("items").querySelectorAll("button")[key - 1]?.click();
    else if (key <= question().points) give(Number(key));
  } else if (action) action[2]();
  else return;
  event.preventDefault();
}

if (cases.length) {
  ACTIONS.forEach(([id, , action]) => (byId(id).onclick = action));
  byId("mark").oninput = typeMark;
  byId("comment").oninput = () => change({ comment: byId("comment").value });
  byId("mark").onblur = byId("comment").onblur = () => setTimeout(showWork);
  byId("file").onchange = () => openSaved(byId("file").files[0]);
  addEventListener("keydown", onKey);
  // A button that kept the focus after a click would take the next Enter for itself.
  addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
  addEventListener("storage", () => document.hasFocus() || showWork());
  addEventListener("beforeunload", (event) => isStored || !isUnsaved() || event.preventDefault());
  show(at);
}
