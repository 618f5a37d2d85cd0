// The explorer's session: its pages, its likely audience, and recommendations by each chosen method and goal.
"use strict";

{
  const SHOWN_AUDIENCES = 3;
  const { page: pageField, seconds: secondsField } = byId("add").elements;
  const how = byId("how");
  const boxes = (name) => [...how.querySelectorAll(`[name=${name}]`)];
  const ticked = (name) => boxes(name).filter((box) => box.checked);
  const start = runs();
  const titles = new Map(); // null for a page that the model does not know
  let session = [];

  const item = (name, details, ...ends) => element("li", {},
    element("span", {}, name, ...details.map((detail) => element("small", {}, detail))), ...ends);
  const figure = (text) => element("span", { className: "n" }, text);
  const pageFields = () => session.map(({ page }) => ["page", page]);
  const secondsFields = () => (session.some((view) => view.seconds) ? [["seconds", session.map((view) => view.seconds).join()]] : []);

  function change(next) {
    session = next;
    saveAddress({ isStep: true });
    return refresh();
  }

  function showSession() {
    const focused = [...byId("session").querySelectorAll("button")].indexOf(document.activeElement);
    byId("session").replaceChildren(...session.map((view) => {
      const title = titles.get(view.page);
      const details = title ? [view.page] : title === null ? ["Not a page that the model knows"] : [];
      return item(title ?? view.page, details, figure(view.seconds && `${view.seconds} s`),
        button("Remove", `Remove ${title ?? view.page}`, () => change(session.filter((other) => other !== view))));
    }));
    byId("session-note").textContent = session.length ? "" : "No page viewed yet.";
    const buttons = byId("session").querySelectorAll("button");
    if (focused >= 0) (buttons[Math.min(focused, buttons.length - 1)] ?? pageField).focus();
  }

  function showAudience(profiles, note) {
    byId("membership").replaceChildren(...profiles.filter((one) => one.probability >= 0.005).slice(0, SHOWN_AUDIENCES).map(
      ({ label, probability }) => item(label, [], figure(probability < 0.995 ? `${Math.round(100 * probability)}%` : ">99%")),
    ));
    byId("membership-note").textContent = note;
  }

  async function loadVisit(isLatest) {
    showAudience([], session.length ? "" : "Add a page to see it.");
    if (!session.length || !edition) return;
    try {
      const visit = await getJson("visit", pageFields());
      if (!isLatest()) return;
      session.forEach(({ page }, at) => titles.set(page, visit.titles[at]));
      showSession();
      showAudience(visit.profiles, visit.profiles.length ? "" : "Unknown, since the model knows none of these pages.");
    } catch (error) {
      if (isLatest()) showAudience([], error.message);
    }
  }

  // What lies above a list changes its height, so the list is brought back to where it was.
  function follow(page, at) {
    const list = () => byId("recommendations").children[at];
    const top = Math.max(list().getBoundingClientRect().top, 0);
    const loading = change([...session, { page, seconds: "" }]);
    const shown = list();
    const keepInPlace = () => shown === list() && scrollBy(0, shown.getBoundingClientRect().top - top);
    shown.focus({ preventScroll: true });
    keepInPlace();
    loading.forEach((part) => part.then(keepInPlace));
  }

  // A column fills when its answer comes, so a method that must be trained holds up no other.
  async function fill(column, method, goal, at) {
    const [note, list] = column.lastChild.children;
    if (!edition) return;
    try {
      const options = [...new FormData(how)].filter(([name]) => name === "revisits");
      const links = await getJson("recommend", [...pageFields(), ...secondsFields(), ...options, ["method", method], ["goal", goal]]);
      note.textContent = links.length ? "" : "There is no other page to offer.";
      list.append(...links.map(({ page, title, reason, score }) => item(
        title, [page, reason], figure(score.toLocaleString("en", { maximumSignificantDigits: 2 })),
        button("View", `View ${title}`, () => follow(page, at)),
      )));
    } catch (error) {
      Object.assign(note, { className: "error", textContent: error.message });
    }
  }

  const emptyColumn = (method, goal) => element("div", { className: "method", tabIndex: -1 },
    element("h3", {}, `${method.value}: ${goal.parentElement.textContent.trim()}`),
    element("p", { className: "summary" }, method.dataset.summary),
    element("div", {},
      element("p", { className: "muted", role: "status" }, edition ? "Working…" : NO_SERVER),
      element("ol", { className: "items" })));

  // Gives a promise for each part that is still loading.
  function refresh() {
    showSession();
    const choices = ticked("method").flatMap((method) => ticked("goal").map((goal) => [method, goal]));
    const columns = choices.map(([method, goal]) => emptyColumn(method, goal));
    byId("recommendations").replaceChildren(...(columns.length ? columns : ["Tick a method and a goal."]));
    return [loadVisit(start()), ...choices.map(([method, goal], at) => fill(columns[at], method.value, goal.value, at))];
  }

  function add(page) {
    change([...session, { page, seconds: secondsField.value }]);
    byId("add").reset();
    byId("add-error").textContent = "";
  }

  const suggest = suggesting(pageField, findPages, add);

  // Words must name one page. A URL is taken as it is, since visitors also view new pages.
  async function addTyped(text) {
    const found = await findPages(text);
    if (pageField.value.trim() !== text) return;
    const isUrl = /^(\/|https?:\/\/)/i.test(text);
    const exact = found.filter((one) => one.exact);
    const meant = exact.length || isUrl ? exact : found;
    if (meant.length === 1 || isUrl) return add(meant.length === 1 ? meant[0].value : text);
    pageField.focus();
    suggest();
    throw new Error(found.length ? "Several pages match. Choose one." : `No page is called “${text}”. Try other words, or give a URL.`);
  }

  byId("add").addEventListener("submit", (event) => {
    event.preventDefault();
    addTyped(pageField.value.trim()).catch((error) => byId("add-error").textContent = error.message);
  });
  pageField.addEventListener("input", () => byId("add-error").textContent = "");
  how.addEventListener("change", () => {
    saveAddress();
    refresh();
  });

  tools.push({
    refresh,
    fields: () => [...pageFields(), ...secondsFields(), ...new FormData(how)],
    restore(fields) {
      const seconds = fields.get("seconds")?.split(",") ?? [];
      session = fields.getAll("page").map((page, at) => ({ page, seconds: seconds[at] ?? "" }));
      how.reset();
      for (const name of ["method", "goal"]) {
        const named = boxes(name).filter((box) => fields.getAll(name).includes(box.value));
        if (named.length) boxes(name).forEach((box) => box.checked = named.includes(box));
      }
      how.elements.revisits.checked = fields.has("revisits");
      refresh();
    },
  });
}
