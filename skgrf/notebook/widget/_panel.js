// The widget in the browser. It draws what the kernel sends, and sends back what the person
// does. Users' text only ever goes in through textContent.

const TABS = { query: "Label", certify: "Certify", audit: "Audit", review: "Review" };
const REMEDIES = { "Go on": "switch", "Take over": "take_over", OK: "clear" };
const CONTROL = /Mac|iPad/.test(navigator.platform) ? "⌘" : "Ctrl";
const N_COLORS = 8;

function add(parent, tag, className = "", text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.className = className;
  element.textContent = text;
  return element;
}

function addButton(parent, className, name, onPress, key = "") {
  const button = add(parent, "button", className);
  button.type = "button";
  add(button, "kbd", "", key);
  add(button, "span", "skgrf-name", name);
  add(button, "small");
  // The second click of a double click may come after the next item has appeared.
  button.addEventListener("click", (event) => {
    if (event.detail < 2 || button.dataset.repeats) onPress(button);
  });
  // Nor may it take the focus, or Enter would press whichever button has moved under the mouse.
  button.addEventListener("mousedown", (event) => {
    if (event.detail > 1) event.preventDefault();
  });
  return button;
}

// A button with no name is hidden.
function setButton(button, name, key = "", detail = "") {
  [key, name, detail].forEach((text, index) => {
    button.children[index].textContent = text ?? "";
  });
  button.hidden = !name;
}

function setState(element, { color, is_suggested, is_marked, is_selected }) {
  element.classList.toggle("skgrf-suggested", Boolean(is_suggested));
  element.classList.toggle("skgrf-marked", Boolean(is_marked || is_selected));
  if (color === undefined) delete element.dataset.color;
  else element.dataset.color = color % N_COLORS;
}

// Elements are kept, since a click is lost if its target is replaced while it is down.
function showEach(parent, entries, make, show) {
  while (parent.children.length > entries.length) parent.lastChild.remove();
  entries.forEach((entry, index) => show(parent.children[index] ?? make(index), entry));
}

function scrollTo(list, child) {
  if (!child) return;
  const top = child.offsetTop - list.scrollTop;
  if (top < 0 || top + child.offsetHeight > list.clientHeight) list.scrollTop = child.offsetTop - 4;
}

function addContent(parent, content) {
  if (content.kind === "image") {
    const image = add(parent, "img", content.small ? "skgrf-small" : "");
    image.alt = "The item to label";
    image.src = `data:image/png;base64,${content.png}`;
  } else if (content.kind === "table") {
    const table = add(parent, "table");
    for (const [name, value] of content.fields) {
      const line = add(table, "tr");
      add(line, "th", "", name);
      add(line, "td", "", value).dir = "auto";
    }
  } else {
    add(parent, "div", `skgrf-${content.kind}`, content.text).dir = "auto";
  }
}

// Returns the function that draws the words of a sequence.
function addWords(parent, onSelect) {
  const strip = add(parent, "div", "skgrf-words");
  let words = [];
  let start = null; // of a drag

  function make(index) {
    const box = add(strip, "span", "skgrf-word");
    add(box, "kbd");
    add(box, "span");
    add(box, "small");
    box.addEventListener("mousedown", (event) => {
      const selected = words.flatMap((word, k) => (word.is_selected ? [k] : []));
      const anchor = index < selected[0] ? selected.at(-1) : selected[0];
      start = event.button ? null : (event.shiftKey ? anchor : null) ?? index;
    });
    box.addEventListener("mouseenter", (event) => {
      if (!event.buttons) start = null;
      if (start !== null) preview(Math.min(start, index), Math.max(start, index));
    });
    box.addEventListener("mouseup", (event) => {
      const isResize = "color" in (words[start] ?? {}) && (start !== index || event.shiftKey);
      if (start !== null) onSelect({ first: start, last: index, is_resize: isResize });
      start = null;
    });
    return box;
  }

  function preview(first, last) {
    [...strip.children].forEach((box, k) => {
      box.classList.toggle("skgrf-marked", first <= k && k <= last);
    });
  }

  return (view) => {
    words = view.words ?? [];
    strip.classList.toggle("skgrf-spans", Boolean(view.has_spans));
    strip.dir = "auto";
    showEach(strip, words, make, (box, word) => {
      const key = word.key?.replace(/[A-Z]/, (letter) => `⇧${letter.toLowerCase()}`);
      [key, word.text, word.tag].forEach((text, k) => {
        box.children[k].textContent = text || "\u00a0";
      });
      box.classList.toggle("skgrf-continues", Boolean(word.continues));
      setState(box, word);
    });
    scrollTo(strip, strip.querySelector(".skgrf-marked"));
  };
}

// Returns the function that draws a page of the history.
function addHistory(parent, model, send) {
  const details = add(parent, "details", "skgrf-history");
  add(details, "summary", "", "History");
  const bar = add(details, "div", "skgrf-tools");
  const search = add(bar, "input");
  const newer = addButton(bar, "", "Newer", () => ask(model.get("history").page - 1));
  const older = addButton(bar, "", "Older", () => ask(model.get("history").page + 1));
  const list = add(details, "div", "skgrf-lines");
  search.placeholder = search.ariaLabel = "Find a row, label or text";
  newer.dataset.repeats = older.dataset.repeats = true;

  function ask(page) {
    model.send({ action: "history", search: details.open ? [search.value, page] : null });
    list.scrollTop = 0;
  }

  details.addEventListener("toggle", () => ask(0));
  search.addEventListener("input", () => ask(0));
  return () => {
    const { lines = [], page = 0, n_pages = 1, note } = model.get("history");
    newer.disabled = page === 0;
    older.disabled = page === n_pages - 1;
    list.replaceChildren();
    if (note) add(list, "div", "skgrf-lack", note);
    for (const { row, label, name, preview } of lines) {
      const button = addButton(list, "skgrf-line", "", () => send({ action: "open", row }));
      setButton(button, label, "", name);
      if (preview) addContent(button, preview);
      addButton(list, "skgrf-forget", "Unlabel", () => send({ action: "forget", row }));
    }
  };
}

function render({ model, el }) {
  const question = () => model.get("question");
  const editor = () => model.get("editor");
  const act = (action) => () => send({ action });

  const root = add(el, "div", "skgrf-panel mathjax_ignore tex2jax_ignore");
  const status = add(root, "div", "skgrf-status");
  const tabs = add(status, "span", "skgrf-tabs");
  for (const [mode, text] of Object.entries(TABS)) {
    addButton(tabs, "", text, () => send({ action: "switch", mode })).value = mode;
  }
  const progress = add(status, "progress");
  const count = add(status, "span", "skgrf-progress");
  const found = add(status, "span", "skgrf-found");
  const resume = addButton(status, "skgrf-small-button", "", () =>
    send({ action: "open", row: question().unfinished[0] }),
  );
  const endAudit = addButton(status, "skgrf-small-button", "", onEndAudit);
  const journal = add(status, "span", "skgrf-journal");
  const classes = add(root, "div", "skgrf-classes");
  const tools = add(root, "div", "skgrf-tools");
  const field = add(tools, "input", "skgrf-field");
  const create = addButton(tools, "skgrf-new", "", act("add"));
  const save = addButton(tools, "skgrf-save", "", act("save"));
  const saveOwn = addButton(tools, "", "Save only my tags", act("save_own"));
  const skip = addButton(tools, "skgrf-skip", "", act("skip"));
  const why = addButton(tools, "skgrf-why", "Why?", act("explain"));
  const undo = addButton(add(root, "div", "skgrf-tools"), "skgrf-undo", "", act("undo"));
  const notice = add(root, "div", "skgrf-notice");
  const note = add(notice, "div", "skgrf-note");
  const error = add(notice, "div", "skgrf-error");
  const remedy = addButton(notice, "skgrf-remedy", "", () =>
    send({ action: REMEDIES[editor().remedy], mode: question().mode }),
  );
  const details = add(notice, "details");
  add(details, "summary", "", "Details, for whoever set this up");
  const detail = add(details, "div", "skgrf-detail");
  const heading = add(root, "div", "skgrf-heading");
  const title = add(heading, "span", "skgrf-title");
  const mark = add(heading, "span", "skgrf-mark");
  const votes = add(heading, "span", "skgrf-votes");
  add(heading, "span", "skgrf-hint", "Click here to use the keys");
  const showWords = addWords(root, (selection) => send({ action: "select", ...selection }));
  const item = add(root, "div", "skgrf-item");
  const audit = add(root, "div", "skgrf-tools");
  const size = add(add(audit, "label", "", "Rows to draw "), "input", "skgrf-size");
  Object.assign(size, { type: "number", min: 1, value: 200 });
  addButton(audit, "", "Start an audit", startAudit);
  // Below the buttons, which must not move under the mouse when it changes.
  const footer = add(root, "div", root.className);
  const advice = add(footer, "div", "skgrf-advice");
  const showHistory = addHistory(footer, model, send);
  note.setAttribute("role", "status");
  error.setAttribute("role", "alert");
  field.autocomplete = "off";
  let scope = root; // the element that takes the keys
  let timer, shownAt;

  // The kernel decides whether a message was meant, from what the page showed, and when.
  function send(message) {
    if (["clear", "select"].includes(message.action)) field.value = "";
    const times = { time: Date.now() / 1000, shown_at: shownAt };
    model.send({ ...message, ...times, text: field.value, version: editor().version });
    if (message.action !== "type" && !message.key?.includes("Arrow")) {
      field.value = "";
      scope.focus({ preventScroll: true });
    }
    if (["open", "forget"].includes(message.action)) title.scrollIntoView({ block: "nearest" });
    clearTimeout(timer);
    timer = setTimeout(() => {
      note.textContent =
        "Not saved yet: the notebook is busy or has stopped. Wait, or run this cell again.";
    }, 3000);
  }

  function startAudit() {
    send({ action: "audit", n_rows: +size.value });
    note.textContent = "Drawing the rows…";
  }

  function onEndAudit() {
    if (endAudit.lastChild.textContent) send({ action: "end_audit" });
    else setButton(endAudit, question().end_audit, "", "This is final. Click again to do it.");
  }

  // No key that could be part of a name is a command. It is a class's key or else text.
  function onKey(event) {
    const { key, target, shiftKey } = event;
    const isOwn = target === scope || root.contains(target) || footer.contains(target);
    const isTyping = target === field && field.value !== "";
    const press = (message, mayRepeat = false) => {
      event.preventDefault();
      if (mayRepeat || !event.repeat) send(message);
    };
    if (event.isComposing || isSave(event)) return;
    if (key === "Escape" && isOwn) {
      press({ action: "clear" });
    } else if (target !== field && target.matches("input, textarea, select")) {
      if (!isOwn) return; // a field of the user's own
      if (target === size && key === "Enter" && !event.repeat) startAudit();
    } else if ((event.ctrlKey || event.metaKey) && !event.altKey) {
      if (key === "ArrowDown") press({ action: "skip" });
      const isZ = /^[a-z]$/i.test(key) ? key.toLowerCase() === "z" : event.code === "KeyZ";
      if (isZ && !shiftKey && !isTyping) press({ action: "undo" });
    } else if (key === "Enter") {
      if (!shiftKey && !target.closest("button, summary, a")) press({ action: "press", key });
    } else if (key === "ArrowUp" || key === "ArrowDown") {
      event.preventDefault();
      if (isTyping) press({ action: "press", key }, true);
      else item.scrollBy(0, ((key === "ArrowUp" ? -1 : 1) * item.clientHeight) / 2);
    } else if (key === "ArrowLeft" || key === "ArrowRight") {
      if (!isTyping) press({ action: "press", key: shiftKey ? `Shift+${key}` : key }, true);
    } else if (target !== field && !(key === " " && target.closest("button, summary"))) {
      const { keys = [], has_spans } = editor();
      // By Shift and not by case, so that Caps Lock changes nothing.
      const meant = has_spans && shiftKey ? key.toUpperCase() : key.toLowerCase();
      const isDelete = key === "Backspace" || key === "Delete";
      // Among spans only Space leads to the field, since a name's start may have selected words.
      const isKey = has_spans ? /^(\S|Dead)$/.test(key) : keys.includes(meant);
      if (!field.value && isKey) press({ action: "press", key: meant });
      else if (!field.value && has_spans && isDelete) press({ action: "press", key: "Backspace" });
      else if (key.length === 1 || key === "Dead" || isDelete) {
        if (key === " " && !field.value) event.preventDefault();
        field.focus(); // the key then lands at its caret, or replaces its selection
      }
    }
    event.stopPropagation();
  }

  function isSave(event) {
    return (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "s";
  }

  // Otherwise JupyterLab takes "1" to mean "turn this cell into a heading".
  function suppressShortcuts(event) {
    scope.toggleAttribute("data-lm-suppress-shortcuts", !isSave(event));
  }

  function takeKeys(element) {
    scope.removeEventListener("keydown", onKey);
    scope.removeAttribute("tabindex");
    scope.removeAttribute("data-lm-suppress-shortcuts");
    scope = element;
    scope.tabIndex = 0;
    scope.addEventListener("keydown", onKey);
  }

  function showQuestion() {
    const shown = question();
    const isOpen = shown.row !== null;
    shownAt = Date.now() / 1000;
    tabs.hidden = shown.modes.length < 2;
    for (const tab of tabs.children) {
      tab.ariaPressed = tab.value === shown.mode;
      tab.hidden = !shown.modes.includes(tab.value);
    }
    Object.assign(progress, { hidden: !shown.progress, max: shown.goal || 1, value: shown.done });
    count.textContent = shown.progress;
    found.textContent = shown.found ?? "";
    const n = shown.unfinished.length;
    setButton(resume, n ? `Resume ${n} unfinished` : "");
    setButton(endAudit, shown.end_audit);
    journal.textContent = shown.journal
      ? `Saving to ${shown.journal}`
      : "No journal: labels are lost when the notebook stops";
    if (!isOpen && tools.contains(root.getRootNode().activeElement)) scope.focus();
    tools.hidden = !isOpen;
    setButton(skip, shown.has_label ? "Keep" : "Skip", `${CONTROL} ↓`);
    why.hidden = !shown.has_reasons;
    title.textContent = shown.title;
    mark.textContent = shown.mark ?? "";
    votes.textContent = shown.votes ?? "";
    audit.hidden = !shown.can_audit;
    classes.scrollTop = 0;
    if (field.value) send({ action: "type" });
  }

  function showItem() {
    item.replaceChildren();
    for (const content of model.get("item")) addContent(item, content);
    item.scrollTop = 0;
  }

  function showClasses({ classes: wanted = [], words }) {
    // The item must not jump while typing narrows the list.
    const isNarrowed = field.value !== "";
    if (!isNarrowed) classes.classList.toggle("skgrf-many", wanted.length > 12);
    classes.style.height = isNarrowed ? `${classes.offsetHeight}px` : "";
    const make = () =>
      addButton(classes, "skgrf-class", "", ({ value }) => send({ action: "click", name: value }));
    showEach(classes, wanted, make, (button, each) => {
      const isCount = typeof each.count === "number";
      setButton(button, each.name || " ", each.key, isCount ? `×${each.count}` : each.count);
      button.lastChild.className = isCount ? "skgrf-count" : "";
      Object.assign(button, { value: each.name, ariaPressed: each.is_on ?? null });
      button.dataset.repeats = words ? "true" : ""; // quick clicks tag one word each
      setState(button, each);
    });
    classes.hidden = !wanted.length && !isNarrowed;
    scrollTo(classes, classes.querySelector(".skgrf-marked"));
  }

  function showEditor() {
    const view = editor();
    clearTimeout(timer);
    if (view.typed) {
      // Selected, so that the next answer replaces it. In a draft it holds up the next keys.
      const isAlone = !field.value;
      field.value = isAlone ? view.typed : `${view.typed} ${field.value}`;
      if (scope.matches(":focus-within")) field.focus();
      if (isAlone && !view.has_draft) field.select();
    }
    showClasses(view);
    showWords(view);
    field.ariaLabel = field.placeholder = view.placeholder ?? "";
    setButton(create, view.add, view.is_add_marked ? "↵" : "↑ ↵");
    setState(create, { is_marked: view.is_add_marked });
    setButton(save, view.save, view.has_draft && field.value ? "" : "↵");
    saveOwn.hidden = !view.can_save_own;
    setButton(undo, "Undo", `${CONTROL} Z`, view.undo);
    undo.disabled = !view.undo;
    undo.title = view.undo;
    note.textContent = view.error ? "" : view.note || view.hint || "";
    error.textContent = view.error;
    setButton(remedy, view.remedy);
    detail.textContent = view.detail;
    details.hidden = !view.detail;
  }

  function showAdvice() {
    advice.textContent = model.get("advice");
  }

  // Once on the page, take the keys of the whole widget, with the user's own output.
  const attached = new ResizeObserver(() => {
    const box = root.closest(".skgrf-labeling");
    if (!box || box === scope) return;
    takeKeys(box);
    box.append(footer); // that output belongs beside the item's title
  });
  attached.observe(root);
  takeKeys(root);
  window.addEventListener("keydown", suppressShortcuts, true);
  field.addEventListener("input", act("type"));
  const views = {
    question: showQuestion,
    item: showItem,
    editor: showEditor,
    advice: showAdvice,
    history: showHistory,
  };
  for (const [trait, show] of Object.entries(views)) {
    model.on(`change:${trait}`, show);
    show();
  }
  return () => {
    attached.disconnect();
    footer.remove();
    clearTimeout(timer);
    scope.removeEventListener("keydown", onKey);
    window.removeEventListener("keydown", suppressShortcuts, true);
  };
}

export default { render };
