// What the explorer's tools share. Whatever the server sends is set as text, never as markup.
"use strict";

const HEALTH_MS = 4000;
const NO_SERVER = "The server does not answer.";
const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// The second click of a double click is ignored, since another button has often moved under it.
const button = (text, ariaLabel, action) => element(
  "button", { type: "button", ariaLabel, onclick: (event) => event.detail > 1 || action() }, text,
);

// A refusal becomes an Error with the server's fields: `detail`, and any `line` and `column`.
async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    showServer(null);
    throw new Error(NO_SERVER);
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  const isWorded = typeof refusal.detail === "string";
  throw Object.assign(new Error(isWorded ? refusal.detail : `The server answered ${response.status}.`), refusal);
}

const getJson = async (path, fields) => (await request(`${path}?${new URLSearchParams(fields)}`)).json();

// Each call of the result starts a run, and gives a test of whether that run is still the latest.
function runs() {
  let latest = 0;
  return () => {
    const run = ++latest;
    return () => run === latest;
  };
}

// What the tab remembers. A browser may refuse to, and the explorer then works without it.
function remembered(key, value) {
  try {
    if (value !== undefined) sessionStorage.setItem(`explorer.${key}`, JSON.stringify(value));
    return JSON.parse(sessionStorage.getItem(`explorer.${key}`));
  } catch {
    return null;
  }
}

// The tools. Each has `fields()`, its state as pairs; `restore(fields)`; and `refresh()`.
const tools = [];

// The address. Its fragment holds the state, so that no server or proxy logs it.

// A step is an entry of its own in the tab's history, so that Back undoes it.
function saveAddress({ isStep = false } = {}) {
  const fields = new URLSearchParams(tools.flatMap((tool) => tool.fields())).toString();
  remembered("address", fields);
  history[isStep ? "pushState" : "replaceState"](null, "", fields ? `#${fields}` : location.pathname);
}

// A link to a section names no state, so the tab's last one stays.
function readAddress() {
  const fragment = location.hash.slice(1);
  const fields = new URLSearchParams(byId(fragment) ? remembered("address") ?? "" : fragment);
  tools.forEach((tool) => tool.restore(fields));
  byId(fragment)?.scrollIntoView();
  saveAddress();
}

// The server. No figure stays on show once it has stopped, or has taken up another model.

let { edition } = byId("model").dataset; // its number, which a restart repeats, and when it was loaded

function showServer(now) {
  if (now === edition) return;
  edition = now;
  byId("model").firstElementChild.hidden = true;
  byId("server").textContent = now ? "" : `${NO_SERVER} Start it again, and this page will carry on.`;
  tools.forEach((tool) => tool.refresh());
}

// Gives whether the server still has the model that is on show.
async function checkServer() {
  const shown = edition;
  const health = await fetch("health", { signal: AbortSignal.timeout(5 * HEALTH_MS) }).then((answer) => answer.json()).catch(() => ({}));
  showServer(health.edition ? `${health.edition} ${health.loaded}` : null);
  return edition === shown;
}

async function watchServer() {
  if (!document.hidden) await checkServer();
  setTimeout(watchServer, HEALTH_MS);
}

document.addEventListener("visibilitychange", () => document.hidden || checkServer());
addEventListener("hashchange", readAddress);
addEventListener("DOMContentLoaded", () => {
  readAddress();
  setTimeout(watchServer, HEALTH_MS);
});
