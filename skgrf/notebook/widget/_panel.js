// The widget in the browser. Users' text only ever goes in through textContent.

const TABS = { query: "Label", audit: "Audit", review: "Review" };
const FIELDS = {
  classification: { noun: "class", button: "Add and label" },
  multilabel: { noun: "tag", button: "Add" },
  regression: { button: "Save" },
};

function add(parent, tag, className = "", text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.className = className;
  element.textContent = text;
  return element;
}

function addButton(parent, className, name, onPress) {
  const button = add(parent, "button", className);
  button.type = "button";
  add(button, "kbd");
  add(button, "span", "skgrf-name", name);
  add(button, "small");
  button.addEventListener("click", onPress);
  return button;
}

function setButton(button, name, key, detail = "") {
  const hasShift = key !== key.toLowerCase();
  [hasShift ? `⇧${key}` : key.toUpperCase(), name, detail].forEach((text, index) => {
    button.children[index].textContent = text;
  });
  button.setAttribute("aria-keyshortcuts", hasShift ? `Shift+${key}` : key.replace("↵", "Enter"));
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

function addTokens(parent, tokens, onPick) {
  const strip = add(parent, "div", "skgrf-tokens");
  tokens.forEach((token, position) => {
    const box = add(strip, "span", token.next ? "skgrf-next" : "");
    add(box, "span", "", token.text);
    add(box, "small", "", token.label || "\u00a0");
    box.addEventListener("click", () => onPick(position));
  });
  const next = strip.querySelector(".skgrf-next");
  strip.scrollTop = next.offsetTop - (strip.clientHeight - next.clientHeight) / 2;
}

// Returns the function that draws a page of the history.
function addHistory(parent, model, onOpen) {
  const details = add(parent, "details", "skgrf-history");
  add(details, "summary", "", "History");
  const bar = add(details, "div", "skgrf-tools");
  const search = add(bar, "input");
  const newer = addButton(bar, "", "Newer", () => ask(model.get("history").page - 1));
  const older = addButton(bar, "", "Older", () => ask(model.get("history").page + 1));
  const list = add(details, "div", "skgrf-lines");
  search.placeholder = search.ariaLabel = "Find a row, label or text";

  function ask(page) {
    model.send({ action: "history", open: details.open, search: search.value, page });
    list.scrollTop = 0;
  }

  details.addEventListener("toggle", () => ask(0));
  search.addEventListener("input", () => ask(0));
  return () => {
    const { lines = [], page = 0, n_pages = 1 } = model.get("history");
    newer.disabled = page === 0;
    older.disabled = page === n_pages - 1;
    list.replaceChildren();
    for (const line of lines) {
      const button = addButton(list, "skgrf-line", "", () => onOpen(line.row));
      setButton(button, line.label, "", line.name);
      if (line.preview) addContent(button, line.preview);
    }
  };
}

function render({ model, el }) {
  const root = add(el, "div", "skgrf-panel mathjax_ignore tex2jax_ignore");
  const status = add(root, "div", "skgrf-status");
  const tabs = add(status, "span", "skgrf-tabs");
  for (const [mode, text] of Object.entries(TABS)) {
    addButton(tabs, "", text, once(() => send({ action: "switch", mode }))).value = mode;
  }
  const progress = add(status, "progress");
  const count = add(status, "span", "skgrf-progress");
  const found = add(status, "span", "skgrf-found");
  const finish = addButton(status, "skgrf-finish", "", () => open(question().unfinished[0]));
  const journal = add(status, "span", "skgrf-journal");
  const classes = add(root, "div", "skgrf-classes");
  const tools = add(root, "div", "skgrf-tools");
  const name = add(tools, "input", "skgrf-field");
  const create = addButton(tools, "skgrf-new", "", once(sendNew));
  const save = addButton(tools, "skgrf-save", "", once(() => send({ action: "save" })));
  const skip = addButton(tools, "skgrf-skip", "", once(() => send({ action: "skip" })));
  const last = add(root, "div", "skgrf-tools");
  const undo = addButton(last, "skgrf-undo", "", once(() => send({ action: "undo" })));
  const note = add(last, "span", "skgrf-note");
  const error = add(root, "div", "skgrf-error");
  const takeOver = addButton(root, "skgrf-take-over", "Take over the journal", () =>
    send({ action: "take_over" }),
  );
  const goOn = addButton(root, "skgrf-go-on", "Go on", () =>
    send({ action: "switch", mode: question().mode }),
  );
  const title = add(root, "div", "skgrf-title");
  const item = add(root, "div", "skgrf-item");
  const audit = add(root, "div", "skgrf-tools");
  const size = add(add(audit, "label", "", "Rows to draw "), "input", "skgrf-size");
  Object.assign(size, { type: "number", min: 1, value: 200 });
  addButton(audit, "", "Start an audit", once(sendAudit));
  // Below the buttons, which must not move under the mouse when it changes.
  const footer = add(root, "div", root.className);
  const estimate = add(footer, "div", "skgrf-estimate");
  const showHistory = addHistory(footer, model, open);
  add(tools, "span", "skgrf-hint", "Click here to use the keys");
  note.setAttribute("role", "status");
  error.setAttribute("role", "alert");
  const question = () => model.get("question");
  const isNumber = () => question().task === "regression";
  const hasTags = () => question().task === "multilabel";
  let scope = root;
  let timer, clickedRow, shownTurn;

  function send(message) {
    // The button may be about to go, and the keys must go on working. After a number,
    // letters stay text, so that "unknown" undoes nothing.
    (message.action === "number" ? name : scope).focus({ preventScroll: true });
    // Here and never when a question arrives, which could cut a number in two.
    if (isNumber()) setName("");
    clearTimeout(timer);
    timer = setTimeout(() => {
      note.textContent = "Not saved yet: the kernel is busy or has stopped.";
    }, 3000);
    model.send({ ...message, turn: question().turn });
  }

  // The second click of a double click may come after the next item has appeared.
  function once(onPress) {
    return (event) => event.detail < 2 && onPress();
  }

  function onClass(event, index) {
    // Within a sequence, quick clicks on one button are tags for one word each.
    const isNextTag = question().tokens?.length > 1 && question().row === clickedRow;
    if (event.detail > 1 && !isNextTag) return;
    clickedRow = question().row;
    setName("");
    send({ action: "label", index });
  }

  function open(row) {
    send({ action: "open", row });
    title.scrollIntoView({ block: "nearest" });
  }

  function sendNew() {
    send({ action: isNumber() ? "number" : "new", text: name.value });
    setName("");
  }

  function sendAudit() {
    send({ action: "audit", n_rows: +size.value });
    note.textContent = "Drawing the rows…";
  }

  function setName(text) {
    name.value = text;
    filterClasses();
  }

  function filterClasses() {
    const wanted = name.value.trim().toLowerCase();
    question().classes.forEach((each, index) => {
      classes.children[index].hidden = !each.name.toLowerCase().includes(wanted);
    });
  }

  function focusClass(step) {
    const shown = [...classes.children].filter((button) => !button.hidden);
    (shown[shown.indexOf(root.getRootNode().activeElement) + step] ?? name).focus();
  }

  function onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const { key, target } = event;
    const isOwn = root.contains(target) || footer.contains(target);
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (step && (target === name || classes.contains(target))) {
      event.preventDefault();
      focusClass(step);
    } else if (key === "Escape" && isOwn) {
      setName("");
      scope.focus();
    } else if (target === name) {
      if (key === "Enter" && !event.repeat) sendNew();
    } else if (target === size) {
      if (key === "Enter" && !event.repeat) sendAudit();
    } else if (target.matches("input, textarea, select")) {
      if (!isOwn) return; // a field of the user's own
    } else if (step) {
      event.preventDefault();
      item.scrollBy(0, (step * item.clientHeight) / 2);
    } else if (key === "ArrowLeft" || key === "ArrowRight") {
      event.preventDefault();
      if (question().tokens?.length) send({ action: "key", key });
    } else if (key === "Enter" && !target.closest("button, summary, a")) {
      if (hasTags() && !event.repeat) send({ action: "save" });
      if (isNumber() && !event.repeat) sendNew();
    } else if (isNumber() && (key === "Backspace" || isPartOfNumber(key))) {
      name.focus(); // where the key then lands
      name.selectionStart = name.selectionEnd = name.value.length;
    } else if (key.length === 1 && key !== " ") {
      event.preventDefault();
      const letter = key.toLowerCase();
      // By Shift and not by case, so that Caps Lock changes nothing.
      const meant = hasTags() && event.shiftKey ? key.toUpperCase() : letter;
      if (letter === question().keys.new) name.focus();
      // A key that is held down answers once.
      else if (!event.repeat) send({ action: "key", key: meant });
    }
    event.stopPropagation();
  }

  function isPartOfNumber(key) {
    const { skip, undo } = question().keys;
    return key.length === 1 && ![" ", skip, undo].includes(key.toLowerCase());
  }

  function takeKeys(element) {
    scope.removeEventListener("keydown", onKey);
    scope.removeAttribute("tabindex");
    scope = element;
    scope.tabIndex = 0;
    // Otherwise JupyterLab takes "1" to mean "turn this cell into a heading".
    scope.dataset.lmSuppressShortcuts = "true";
    scope.addEventListener("keydown", onKey);
  }

  function showStatus({ mode, modes, goal, done, progress: text, unfinished, journal: file }) {
    tabs.hidden = modes.length < 2;
    for (const tab of tabs.children) {
      tab.ariaPressed = tab.value === mode;
      tab.hidden = !modes.includes(tab.value);
    }
    progress.hidden = !text;
    progress.max = goal || 1;
    progress.value = done;
    count.textContent = text;
    finish.hidden = !unfinished.length;
    setButton(finish, `Resume ${unfinished.length} unfinished`, "");
    journal.textContent = file ? `Saving to ${file}` : "No journal: labels end with the kernel";
  }

  // The buttons stay, since a click is lost if its button is replaced while it is down.
  function showClasses(wanted, isOpen) {
    classes.classList.toggle("skgrf-many", wanted.length > 12);
    while (classes.children.length > wanted.length) {
      if (classes.lastChild.matches(":focus")) scope.focus({ preventScroll: true });
      classes.lastChild.remove();
    }
    wanted.forEach((each, index) => {
      const button =
        classes.children[index] ??
        addButton(classes, "skgrf-class", "", (event) => onClass(event, index));
      setButton(button, each.name, each.key, each.count);
      Object.assign(button.lastChild, { className: "skgrf-count", title: "Labels so far" });
      button.disabled = !isOpen;
    });
    filterClasses();
  }

  function showTools({ task, open, keys, can_add, is_revising, undo: step }) {
    const { noun, button } = FIELDS[task];
    root.dataset.task = task;
    if (!open && name.matches(":focus")) scope.focus({ preventScroll: true });
    skip.disabled = name.disabled = create.disabled = save.disabled = !open;
    save.hidden = !hasTags();
    setButton(create, button, isNumber() ? "↵" : "");
    setButton(skip, is_revising ? "Keep" : "Skip", keys.skip);
    undo.disabled = !step;
    setButton(undo, "Undo", keys.undo, step);
    create.hidden = !can_add;
    const purpose = `${can_add ? "New or known" : "Find a"} ${noun} (${keys.new.toUpperCase()})`;
    name.ariaLabel = name.placeholder = isNumber() ? "Type a number" : purpose;
  }

  function showChosen({ chosen }) {
    [...classes.children].forEach((button, index) => {
      button.ariaPressed = hasTags() ? chosen.includes(index) : null;
    });
    const n = chosen.length;
    setButton(save, n ? `Save ${n} ${n > 1 ? "tags" : "tag"}` : "Save with no tag", "↵");
  }

  function showQuestion() {
    const shown = question();
    clearTimeout(timer);
    const n = shown.n_ignored;
    const ignored = `Not recorded: ${n} ${n > 1 ? "answers" : "answer"} given before this appeared.`;
    note.textContent = shown.note;
    error.textContent = n ? `${shown.error} ${ignored}`.trim() : shown.error;
    if (shown.turn !== shownTurn) showTurn(shown);
    showChosen(shown);
  }

  function showTurn(shown) {
    shownTurn = shown.turn;
    showStatus(shown);
    found.textContent = shown.found;
    showClasses(shown.classes, shown.open);
    showTools(shown);
    audit.hidden = !shown.can_audit;
    takeOver.hidden = !shown.is_locked_out;
    goOn.hidden = !shown.is_interrupted;
    // Not over what has been typed since.
    if (shown.typed && !name.value) {
      setName(shown.typed);
      name.select();
    }
    title.textContent = shown.title;
    item.replaceChildren();
    if (shown.tokens?.length) {
      addTokens(item, shown.tokens, (position) => send({ action: "move", position }));
    }
    for (const content of shown.content ?? []) addContent(item, content);
    item.scrollTop = 0;
  }

  function showEstimate() {
    estimate.textContent = model.get("estimate");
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
  name.addEventListener("input", filterClasses);
  const views = { question: showQuestion, estimate: showEstimate, history: showHistory };
  for (const [trait, show] of Object.entries(views)) {
    model.on(`change:${trait}`, show);
    show();
  }
  return () => {
    attached.disconnect();
    footer.remove();
    clearTimeout(timer);
    scope.removeEventListener("keydown", onKey);
  };
}

export default { render };
