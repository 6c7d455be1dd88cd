// Showing an answer and its marks. Students' text comes only from templates that render.py has made safe.

function say(text) {
  const warning = isStored ? "" : "This browser will not keep your work. Save it to a file before you leave.";
  byId("notice").textContent = text || warning;
  byId("notice").hidden = !(text || warning);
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
