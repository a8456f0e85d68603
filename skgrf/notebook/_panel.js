// The widget in the browser. Users' text only ever goes in through textContent.

function add(parent, tag, className = "", text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.className = className;
  element.textContent = text;
  return element;
}

function addButton(parent, className, name, key, onPress) {
  const button = add(parent, "button", className);
  button.type = "button";
  if (key) {
    add(button, "kbd", "", key.toUpperCase());
    button.dataset.key = key;
    button.setAttribute("aria-keyshortcuts", key);
  }
  add(button, "span", "skgrf-name", name);
  // The second click of a double click may come after the next item has appeared.
  button.addEventListener("click", (event) => event.detail < 2 && onPress());
  return button;
}

function addContent(parent, content) {
  if (content.kind === "text") {
    add(parent, "div", "skgrf-text", content.text).dir = "auto";
  } else if (content.kind === "image") {
    const image = add(parent, "img", content.small ? "skgrf-small" : "");
    image.alt = "The item to label";
    image.src = `data:image/png;base64,${content.png}`;
  } else {
    const table = add(parent, "table");
    for (const [name, value] of content.fields) {
      const line = add(table, "tr");
      add(line, "th", "", name);
      add(line, "td", "", value).dir = "auto";
    }
  }
}

function addTokens(parent, tokens) {
  const strip = add(parent, "div", "skgrf-tokens");
  for (const token of tokens) {
    const box = add(strip, "span", token.next ? "skgrf-next" : "");
    add(box, "span", "", token.text);
    add(box, "small", "", token.label || "\u00a0");
    if (token.next) strip.scrollTop = box.offsetTop - strip.clientHeight / 2;
  }
}

function render({ model, el }) {
  const root = add(el, "div", "skgrf-panel mathjax_ignore tex2jax_ignore");
  const status = add(root, "div", "skgrf-status");
  const progress = add(status, "progress");
  const count = add(status, "span", "skgrf-progress");
  const journal = add(status, "span", "skgrf-journal");
  const estimate = add(root, "div", "skgrf-estimate");
  const classes = add(root, "div", "skgrf-classes");
  const tools = add(root, "div", "skgrf-tools");
  const skip = addButton(tools, "skgrf-skip", "Skip", "s", () => send({ action: "skip" }));
  const undo = addButton(tools, "skgrf-undo", "Undo", "u", () => send({ action: "undo" }));
  const name = add(tools, "input");
  const create = addButton(tools, "skgrf-new", "Add and label", "", sendNew);
  const note = add(tools, "span", "skgrf-note");
  const error = add(root, "div", "skgrf-error");
  const title = add(root, "div", "skgrf-title");
  const item = add(root, "div", "skgrf-item");
  add(root, "div", "skgrf-hint", "Click here to use the keys");
  name.placeholder = "New class (N)";
  name.setAttribute("aria-label", "New class");
  note.setAttribute("role", "status");
  error.setAttribute("role", "alert");
  let scope = root;
  let timer;
  let typed = false;

  function send(message) {
    // The buttons are about to be replaced, and the keys must go on working.
    scope.focus({ preventScroll: true });
    clearTimeout(timer);
    timer = setTimeout(() => {
      note.textContent = "Not saved yet: the kernel is busy or has stopped.";
    }, 3000);
    typed = message.action === "new";
    model.send({ ...message, turn: model.get("question").turn });
  }

  function sendNew() {
    send({ action: "new", text: name.value });
  }

  function onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (event.target === name) {
      if (event.key === "Enter" && !event.repeat) sendNew();
      if (event.key === "Escape") scope.focus();
    } else if (event.target.matches("input, textarea, select")) {
      return; // a field of the user's own
    } else if (event.key.length === 1 && event.key !== " ") {
      event.preventDefault();
      const key = event.key.toLowerCase();
      const buttons = [...root.querySelectorAll("button")];
      if (key === "n") name.focus();
      // A key that is held down answers once.
      else if (!event.repeat) buttons.find((each) => each.dataset.key === key)?.click();
    }
    event.stopPropagation();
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

  function showQuestion() {
    const question = model.get("question");
    clearTimeout(timer);
    progress.max = question.goal;
    progress.value = question.n_labeled;
    const [done, goal] = [question.n_labeled, question.goal].map((n) => n.toLocaleString());
    const skipped = question.n_skipped ? `, ${question.n_skipped} skipped` : "";
    count.textContent = `${done} of ${goal} labelled${skipped}`;
    journal.textContent = question.journal
      ? `Saving to ${question.journal}`
      : "No journal: labels end with the kernel";
    // A double click's second press has put the focus on a button that is about to go.
    if (classes.contains(document.activeElement)) scope.focus({ preventScroll: true });
    classes.replaceChildren();
    question.classes.forEach((each, index) => {
      const press = () => send({ action: "label", index });
      const button = addButton(classes, "skgrf-class", each.name, each.key, press);
      add(button, "small", "skgrf-count", each.count).title = "Labels so far";
      button.disabled = !question.open;
    });
    skip.disabled = name.disabled = create.disabled = !question.open;
    undo.disabled = !question.can_undo;
    name.hidden = create.hidden = !question.can_add;
    if (typed && !question.error) name.value = "";
    if (typed && question.error) name.select();
    note.textContent = question.note;
    error.textContent = question.error;
    title.textContent = question.title;
    item.replaceChildren();
    if (question.tokens?.length) addTokens(item, question.tokens);
    for (const content of question.content ?? []) addContent(item, content);
    item.scrollTop = 0;
  }

  function showEstimate() {
    estimate.textContent = model.get("estimate");
  }

  // Once on the page, take the keys of the whole widget, with the user's own output.
  const attached = new ResizeObserver(() => {
    const box = root.closest(".skgrf-labeling");
    if (box && box !== scope) takeKeys(box);
  });
  attached.observe(root);
  takeKeys(root);
  model.on("change:question", showQuestion);
  model.on("change:estimate", showEstimate);
  showQuestion();
  showEstimate();
  return () => {
    attached.disconnect();
    clearTimeout(timer);
    scope.removeEventListener("keydown", onKey);
  };
}

export default { render };
