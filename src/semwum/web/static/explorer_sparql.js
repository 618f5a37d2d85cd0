// The explorer's SPARQL editor: the query, its earlier edits and parameters, and its answer.
"use strict";

{
  const SHOWN_ROWS = 1000;
  const SHOWN_CHARACTERS = 200_000;
  const KEPT_DRAFTS = 10;
  const SAVE_MS = 500; // browsers limit how often the address may change
  const NOT_CODE = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|<[^\s<>"{}]*>|#.*/g;
  const SUGGESTIONS = {
    $concept: async (text) => (await getJson("concepts", { text })).map((label) => ({ value: label, label })),
    $url: findPages,
    $profile: async (text) => (await getJson("profiles")).map(({ id, label }) => ({ value: id, label: `${id}: ${label}`, name: label }))
      .filter(({ label }) => label.toLowerCase().includes(text.toLowerCase())).slice(0, 8),
  };

  const editor = byId("query");
  const picker = byId("bundled");
  const bundled = [...picker.options];
  const start = runs();
  const values = new Map(); // of the parameters, kept from query to query
  let drafts = remembered("drafts") ?? [];
  let isAsked = false; // whether what is on show answers the query as it now stands

  const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
  const bundledNow = () => bundled.find((option) => option.dataset.text === editor.value);
  const parameterNames = () => [...new Set(editor.value.replace(NOT_CODE, " ").match(/\$\w+/g))];
  const parameters = () => parameterNames().map((name) => [name, values.get(name)?.trim()]).filter(([, value]) => value);

  // The query

  function showLineNumbers(marked) {
    byId("line-numbers").replaceChildren(...editor.value.split("\n").map(
      (_, at) => element("div", { className: at + 1 === marked ? "marked" : "" }, at + 1),
    ));
    byId("line-numbers").scrollTop = editor.scrollTop;
    editor.ariaInvalid = Boolean(marked);
    editor.style.setProperty("--marked", marked ?? -1);
  }

  function parameterField(name) {
    const input = element("input", { id: `parameter-${name.slice(1)}`, name, value: values.get(name) ?? "" });
    const field = element("div", {}, element("label", { htmlFor: input.id }, name), input);
    if (SUGGESTIONS[name]) suggesting(input, SUGGESTIONS[name], (value) => askWith(name, value));
    input.addEventListener("input", () => values.set(name, input.value));
    return field;
  }

  // The list of queries names the one in the editor, whether it is bundled or edited.
  function showQuery() {
    const own = bundledNow() ? drafts : [editor.value, ...drafts.filter((text) => text !== editor.value)];
    byId("drafts").replaceChildren(...own.map((text, at) => {
      const option = new Option(`Edited: ${text.replace(/^\s*#\s*/, "").trim().split("\n")[0].slice(0, 80)}`, `draft-${at}`);
      option.dataset.text = text;
      return option;
    }));
    byId("drafts").hidden = !own.length;
    (bundledNow() ?? picker.options[0]).selected = true;
    byId("restore").hidden = !(bundledNow() && drafts.length);
    const shown = [...byId("parameters").querySelectorAll("input")].map((input) => input.name);
    if (shown.join() !== parameterNames().join()) byId("parameters").replaceChildren(...parameterNames().map(parameterField));
    byId("parameters").querySelectorAll("input").forEach((input) => input.value = values.get(input.name) ?? "");
    showLineNumbers();
  }

  function replaceQuery(text) {
    if (!bundledNow() && editor.value.trim()) drafts = [editor.value, ...drafts];
    drafts = [...new Set(drafts)].filter((draft) => draft !== text).slice(0, KEPT_DRAFTS);
    remembered("drafts", drafts);
    editor.value = text;
    showQuery();
    forgetAnswer();
  }

  // The answer

  function clearAnswer(status) {
    ["answer", "advice", "downloads", "ask-error"].forEach((id) => byId(id).replaceChildren());
    byId("answer").className = "";
    byId("answer-wide").hidden = true;
    byId("ask-status").textContent = status;
  }

  function forgetAnswer() {
    start();
    isAsked = false;
    clearAnswer("");
  }

  function cell(term) {
    const text = term?.type === "triple" ? JSON.stringify(term.value) : term?.value ?? "";
    const kind = /#(integer|decimal|double|float)$/.exec(term?.datatype)?.[1];
    if (!kind || !Number.isFinite(Number(text))) return element("td", {}, text);
    const digits = Math.abs(text) < 1 ? { maximumSignificantDigits: 3 } : {};
    const number = /^[+-]?\d+$/.test(text) ? BigInt(text) : Number(text);
    return element("td", { className: "n", title: text }, number.toLocaleString("en", digits));
  }

  function table(names, bindings) {
    const rows = bindings.map((bound) => element("tr", {}, ...names.map((name) => cell(bound[name]))));
    const headers = names.map((name, at) => element("th", { className: rows[0]?.cells[at].className ?? "" }, name));
    return element("table", {}, element("thead", {}, element("tr", {}, ...headers)), element("tbody", {}, ...rows));
  }

  function noteWidth() {
    const { offsetWidth, firstChild } = byId("answer");
    byId("answer-wide").hidden = !(firstChild?.offsetWidth > offsetWidth);
  }

  const send = (body, accept) => request("sparql", { method: "POST", body, headers: { accept } });

  const download = (format, ending, blob) => button(`Download ${format}`, null, async () => {
    try {
      const file = await blob();
      if (!await checkServer()) return; // a new answer is on its way
      const href = URL.createObjectURL(file);
      element("a", { href, download: `answer.${ending}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (error) {
      showError(error);
    }
  });

  // Shows the answer, and gives how many rows it has, if it is a table.
  function showAnswer(body, type, text) {
    const whole = () => new Blob([text], { type });
    if (!type.includes("json")) {
      clearAnswer(`A graph, as Turtle${text.length > SHOWN_CHARACTERS ? ". Its start is shown, and the download is whole" : ""}`);
      byId("answer").append(element("pre", {}, text.slice(0, SHOWN_CHARACTERS)));
      return byId("downloads").append(download("Turtle", "ttl", whole));
    }
    const { head, results, boolean } = JSON.parse(text);
    if (!results) return clearAnswer(boolean ? "Yes" : "No");
    const count = results.bindings.length;
    const cut = count > SHOWN_ROWS ? `. The first ${SHOWN_ROWS.toLocaleString("en")} are shown, and a download has all` : "";
    clearAnswer(counted(count, "row") + cut);
    if (count) {
      byId("answer").append(table(head.vars, results.bindings.slice(0, SHOWN_ROWS)));
      noteWidth();
      byId("downloads").append(download("CSV", "csv", async () => (await send(body, "text/csv")).blob()), download("JSON", "json", whole));
    }
    return count;
  }

  function showError({ message, line, column }) {
    if (!line) return byId("ask-error").replaceChildren(message);
    const [cause, quoted, pointer] = message.split("\n");
    const mark = element("span", {}, pointer);
    const excerpt = element("pre", {}, quoted, "\n", mark);
    byId("ask-error").replaceChildren(cause, excerpt);
    excerpt.scrollLeft = mark.offsetWidth - 0.75 * excerpt.clientWidth;
    const lines = editor.value.split("\n");
    const place = [...lines.slice(0, line - 1), [...lines[line - 1] ?? ""].slice(0, column - 1).join("")].join("\n").length;
    editor.focus({ preventScroll: true });
    editor.setSelectionRange(place, place);
    editor.scrollTop = (line - 3) * parseFloat(getComputedStyle(editor).lineHeight);
    showLineNumbers(line);
  }

  // Why there are no rows, where a parameter names nothing; and what it might have named.
  // A page's title or a profile's label is asked for again, as its URL or number.
  async function advise([name, given], isLatest) {
    const found = await SUGGESTIONS[name]?.(given);
    if (!found || !isLatest()) return;
    const isGiven = (text) => String(text).toLowerCase().replace(/\/$/, "") === given.toLowerCase().replace(/\/$/, "");
    const noun = name === "$url" ? "page" : name.slice(1);
    const named = found.filter((one) => isGiven(one.name ?? one.label));
    const choices = (all) => all.map(({ value, label, detail }) => button(all === named ? detail ?? label : label, null, () => askWith(name, value)));
    if (found.some(({ value }) => isGiven(value))) byId("advice").append(`“${given}” is a ${noun}, but the query finds nothing for it. `);
    else if (named.length === 1) askWith(name, named[0].value);
    else if (named.length) byId("advice").append(`Several ${noun}s are called “${given}”: `, ...choices(named));
    else byId("advice").append(`No ${noun} is called “${given}”. `, found.length ? "Did you mean: " : "", ...choices(found));
  }

  async function ask() {
    const isLatest = start();
    const given = parameters();
    const body = new URLSearchParams([["query", editor.value], ...given]);
    isAsked = true;
    clearAnswer(edition ? "Running…" : NO_SERVER);
    if (!edition) return;
    try {
      const response = await send(body, "*/*");
      const text = await response.text();
      if (!isLatest()) return;
      const count = showAnswer(body, response.headers.get("content-type"), text);
      const hints = bundledNow() ? [] : await request("hints", { method: "POST", body }).then((found) => found.json(), () => []);
      if (isLatest()) byId("advice").append(...hints.map((hint) => `${hint} `));
      if (count === 0) await Promise.all(given.map((parameter) => advise(parameter, isLatest)));
    } catch (error) {
      if (!isLatest()) return;
      clearAnswer("");
      showError(error);
    }
  }

  function askWith(name, value) {
    values.set(name, String(value));
    showQuery();
    byId("ask").requestSubmit();
  }

  // Typing is saved at once, and then at most once in each SAVE_MS.
  let saving = null;
  function saveTyping() {
    if (saving) return;
    saveAddress();
    saving = setTimeout(() => {
      saving = null;
      saveAddress();
    }, SAVE_MS);
  }

  byId("ask").addEventListener("input", ({ target }) => {
    if (target === picker) return;
    if (target === editor) showQuery();
    if (byId("answer").hasChildNodes()) {
      start();
      isAsked = false;
      byId("answer").className = "outdated";
      byId("downloads").replaceChildren();
      byId("ask-status").textContent = "This answer is from before your edit. Run the query again.";
    } else {
      forgetAnswer();
    }
    saveTyping();
  });
  byId("ask").addEventListener("submit", (event) => {
    event.preventDefault();
    ask();
    saveAddress();
  });
  picker.addEventListener("change", () => {
    replaceQuery(picker.selectedOptions[0].dataset.text);
    saveAddress();
  });
  byId("restore").addEventListener("click", () => {
    replaceQuery(drafts[0]);
    saveAddress();
    editor.focus();
  });
  editor.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("ask").requestSubmit();
  });
  addEventListener("resize", noteWidth);
  editor.addEventListener("scroll", () => byId("line-numbers").scrollTop = editor.scrollTop);

  tools.push({
    refresh: () => (isAsked ? ask() : forgetAnswer()),
    fields: () => [["query", bundledNow()?.value ?? editor.value], ...parameters(), ...(isAsked ? [["run", "true"]] : [])],
    restore(fields) {
      const query = fields.get("query") ?? bundled.find((option) => option.defaultSelected).value;
      values.clear();
      fields.forEach((value, name) => name.startsWith("$") && values.set(name, value));
      replaceQuery(bundled.find((option) => option.value === query)?.dataset.text ?? query);
      if (fields.has("run")) ask();
    },
  });
}
