// A text field that suggests values as someone types: the combobox pattern of WAI-ARIA.
"use strict";

const TYPING_MS = 120;

// `find(text)` gives a promise of `[{value, label, detail}]`, and `choose(value)` takes one.
// The result shows the suggestions for the field's present text.
function suggesting(input, find, choose) {
  const list = element("ul", { id: `${input.id}-suggestions`, role: "listbox", ariaLabel: "Suggestions", hidden: true });
  const start = runs();
  let active = -1;
  let timer;

  function activate(at) {
    active = at;
    [...list.children].forEach((option, place) => option.ariaSelected = place === at);
    input.setAttribute("aria-activedescendant", list.children[at]?.id ?? "");
  }

  function show(found) {
    start();
    clearTimeout(timer);
    list.replaceChildren(...found.map(({ value, label, detail }, at) => element("li", {
      id: `${list.id}-${at}`,
      role: "option",
      onclick() {
        show([]);
        choose(value);
      },
    }, label, ...(detail ? [element("small", {}, detail)] : []))));
    list.hidden = !found.length;
    input.ariaExpanded = found.length > 0;
    activate(-1);
  }

  async function suggest() {
    const isLatest = start();
    const found = await find(input.value.trim()).catch(() => []);
    if (isLatest() && document.activeElement === input) show(found);
  }

  Object.assign(input, { role: "combobox", ariaAutoComplete: "list", autocomplete: "off", autocapitalize: "off" });
  input.setAttribute("aria-controls", list.id);
  input.parentElement.classList.add("suggesting");
  input.after(list);
  show([]);

  input.addEventListener("input", () => {
    clearTimeout(timer);
    activate(-1);
    timer = setTimeout(suggest, TYPING_MS);
  });
  input.addEventListener("blur", () => show([]));
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step || (event.key === "Enter" && active >= 0)) event.preventDefault();
    if (step && list.hidden) suggest();
    else if (step) activate((Math.max(active, step < 0 ? 0 : -1) + step + list.children.length) % list.children.length);
    else if (event.key === "Enter" && active >= 0) list.children[active].click();
    else if (event.key === "Enter" || event.key === "Escape") show([]);
  });
  list.addEventListener("mousedown", (event) => event.preventDefault()); // the field keeps the focus
  return suggest;
}

const findPages = async (text) => (await getJson("pages", { text })).map(
  ({ page, title, exact }) => ({ value: page, label: title, detail: page, exact }),
);
