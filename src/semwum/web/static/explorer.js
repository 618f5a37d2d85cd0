// The explorer's two tools. Whatever the server sends is set as text, never as markup.
"use strict";

const SHOWN_ROWS = 1000;
const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const row = (name, details, ...ends) => element("li", {},
  element("span", {}, name, ...details.map((detail) => element("small", {}, detail))), ...ends);
const figure = (text) => element("span", { className: "n" }, text);
const button = (text, ariaLabel, onclick) => element("button", { type: "button", ariaLabel, onclick }, text);

async function request(url, options) {
  const response = await fetch(url, options);
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.detail ?? `The server answered ${response.status}.`);
}

// Runs `work`, which gives a function that shows its result. An overtaken run shows nothing.
function latestOnly(errorId, work, failed) {
  let latest = 0;
  return async () => {
    const run = ++latest;
    const outcome = await work().catch((error) => error);
    if (run !== latest) return;
    byId(errorId).textContent = outcome instanceof Error ? outcome.message : "";
    (outcome instanceof Error ? failed : outcome)();
  };
}

// Recommendations

const session = [];

const recommend = latestOnly("recommend-error", async () => {
  const pages = session.map(({ page }) => ["page", page]);
  const seconds = ["seconds", session.map((view) => view.seconds).join()];
  const [links, profiles] = await Promise.all([
    `recommend?${new URLSearchParams([...pages, seconds, ...new FormData(byId("how"))])}`,
    `profile?${new URLSearchParams(pages)}`,
  ].map(async (url) => (await request(url)).json()));
  return () => {
    byId("recommendations").replaceChildren(...links.map(({ page, title, reason, score }) => row(
      title, [page, reason], figure(score.toFixed(3)), button("View", `View ${title}`, () => view(page, "")),
    )));
    byId("membership").replaceChildren(...profiles.filter((p) => p.probability >= 0.005).slice(0, 3).map(
      ({ label, probability }) => row(label, [], figure(`${Math.round(100 * probability)}%`)),
    ));
  };
}, () => byId("recommendations").replaceChildren());

function view(page, seconds) {
  session.push({ page, seconds });
  showSession();
}

function showSession() {
  byId("session").replaceChildren(...session.map(({ page, seconds }, at) => row(
    page, [], figure(seconds && `${seconds} s`), button("Remove", `Remove ${page}`, () => {
      session.splice(at, 1);
      showSession();
      byId("add").elements.page.focus();
    }),
  )));
  recommend();
}

byId("add").addEventListener("submit", (event) => {
  event.preventDefault();
  const { page, seconds } = event.target.elements;
  view(page.value.trim(), seconds.value);
  event.target.reset();
});
byId("how").addEventListener("change", recommend);
recommend();

// SPARQL

const editor = byId("ask").elements;

function cell(term) {
  const isNumber = /#(integer|decimal|double|float)$/.test(term?.datatype);
  if (!isNumber) return element("td", {}, term?.value ?? "");
  const digits = Math.abs(term.value) < 1 ? { maximumSignificantDigits: 3 } : {};
  return element("td", { className: "n" }, Number(term.value).toLocaleString("en", digits));
}

function table(names, bindings) {
  const rows = bindings.map((bound) => element("tr", {}, ...names.map((name) => cell(bound[name]))));
  const headers = names.map((name, at) => element("th", { className: rows[0]?.cells[at].className ?? "" }, name));
  return element("table", {}, element("thead", {}, element("tr", {}, ...headers)), element("tbody", {}, ...rows));
}

function showAnswer(status, ...content) {
  byId("ask-status").textContent = status;
  byId("answer").replaceChildren(...content);
}

const ask = latestOnly("ask-error", async () => {
  byId("ask-status").textContent = "Running…";
  const query = editor.query.value;
  const given = [...new FormData(byId("ask"))].filter(([name, value]) => name[0] === "$" && value && query.includes(name));
  const response = await request("sparql", { method: "POST", body: new URLSearchParams([["query", query], ...given]) });
  const text = await response.text();
  if (!response.headers.get("content-type").includes("json")) {
    return () => showAnswer("A graph, as Turtle", element("pre", {}, text));
  }
  const { head, results, boolean } = JSON.parse(text);
  if (!results) return () => showAnswer(boolean ? "Yes" : "No");
  const count = results.bindings.length;
  const cut = count > SHOWN_ROWS ? `, of which the first ${SHOWN_ROWS.toLocaleString("en")} are shown` : "";
  return () => showAnswer(
    `${count.toLocaleString("en")} row${count === 1 ? "" : "s"}${cut}`,
    table(head.vars, results.bindings.slice(0, SHOWN_ROWS)),
  );
}, () => showAnswer(""));

function loadBundled() {
  const { text, parameters } = editor.bundled.selectedOptions[0].dataset;
  editor.query.value = text;
  byId("parameters").replaceChildren(...parameters.split(" ").filter(Boolean).map(
    (name) => element("label", {}, `$${name}`, element("input", { name: `$${name}` })),
  ));
}

editor.bundled.addEventListener("change", loadBundled);
editor.query.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) ask();
});
byId("ask").addEventListener("submit", (event) => {
  event.preventDefault();
  ask();
});
loadBundled();
