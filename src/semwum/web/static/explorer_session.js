// The explorer's session: its pages, its likely audience, and each chosen method's recommendations.
"use strict";

{
  const SHOWN_AUDIENCES = 3;
  const { page: pageField, seconds: secondsField } = byId("add").elements;
  const how = byId("how");
  const methodBoxes = [...how.querySelectorAll("[name=method]")];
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
    saveAddress();
    refresh();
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

  // A method's column, which fills when its answer comes: one that must be trained holds up no other.
  function column({ value: method, dataset }) {
    const note = element("p", { className: "muted", role: "status" }, edition ? "Working…" : NO_SERVER);
    const list = element("ol", { className: "items" });
    const options = [...new FormData(how)].filter(([name]) => name !== "method");
    const follow = (page) => () => {
      change([...session, { page, seconds: "" }]);
      byId("recommendations").focus({ preventScroll: true });
    };
    if (edition) {
      getJson("recommend", [...pageFields(), ...secondsFields(), ...options, ["method", method]]).then((links) => {
        note.textContent = links.length ? "" : "There is no other page to offer.";
        list.append(...links.map(({ page, title, reason, score }) => item(
          title, [page, reason], figure(score.toLocaleString("en", { maximumSignificantDigits: 2 })),
          button("View", `View ${title}`, follow(page)),
        )));
      }, (error) => Object.assign(note, { className: "error", textContent: error.message }));
    }
    const summary = element("p", { className: "summary" }, dataset.summary);
    return element("div", { className: "method" }, element("h3", {}, method), summary, element("div", {}, note, list));
  }

  function refresh() {
    showSession();
    loadVisit(start());
    const columns = methodBoxes.filter((box) => box.checked).map(column);
    byId("recommendations").replaceChildren(...(columns.length ? columns : ["Tick a method."]));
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
  how.addEventListener("change", () => change(session));

  tools.push({
    refresh,
    fields: () => [...pageFields(), ...secondsFields(), ...new FormData(how)],
    restore(fields) {
      const seconds = fields.get("seconds")?.split(",") ?? [];
      session = fields.getAll("page").map((page, at) => ({ page, seconds: seconds[at] ?? "" }));
      how.reset();
      const named = methodBoxes.filter((box) => fields.getAll("method").includes(box.value));
      if (named.length) methodBoxes.forEach((box) => box.checked = named.includes(box));
      if (fields.get("goal") === "related") how.elements.goal.value = "related";
      how.elements.revisits.checked = fields.has("revisits");
      refresh();
    },
  });
}
