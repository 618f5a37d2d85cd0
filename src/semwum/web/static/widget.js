// semwum's "you may also want" links. It sets no cookie: the session stays in this tab's storage.
(() => {
  "use strict";
  const KEY = "semwum", LONGEST_SESSION = 50, IDLE_MS = 30 * 60 * 1000;
  const script = document.currentScript;
  const { json, target, method, goal, top = 5, heading = "You may also want" } = script.dataset;
  const box = document.createElement("nav");
  let views = []; // [page, seconds in sight]
  let openedAt, inSightSince = null, latest = 0;

  // Storage may be blocked or full. The session is then this page alone.
  function restore() {
    try {
      const stored = JSON.parse(sessionStorage.getItem(KEY));
      return Date.now() - stored.at < IDLE_MS ? stored.views.slice(1 - LONGEST_SESSION) : [];
    } catch {
      return [];
    }
  }

  function clock(inSight) {
    if (!views.length) return;
    if (inSightSince !== null) views.at(-1)[1] += (performance.now() - inSightSince) / 1000;
    inSightSince = inSight ? performance.now() : null;
    try {
      sessionStorage.setItem(KEY, JSON.stringify({ at: openedAt, views }));
    } catch {}
  }

  async function get(url, options) {
    const response = await fetch(url, { credentials: "omit", referrerPolicy: "no-referrer", ...options });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  // A plain-text POST needs no preflight, and keeps the session out of proxies' logs.
  const fromServer = () => get(new URL("recommend", script.src), {
    method: "POST",
    body: JSON.stringify({
      pages: views.map(([page]) => page.slice(0, 2000)),
      seconds: views.slice(0, -1).map(([, seconds]) => Math.round(seconds * 10) / 10),
      top: Math.min(Number(top) + 3, 100), // some may have no link, or be this page
      method,
      goal,
    }),
  });

  // A page's path without `index`, `.html` or a last slash, its route, and its parameters.
  function parts(page) {
    const { pathname, searchParams, hash } = new URL(location.origin + page);
    const path = pathname.replace(/(%[\da-f]{2})+/gi, unescape).replace(/\/(index|default)\.\w+$|\.html?$|\/$/i, "");
    return { path: path + hash, parameters: [...searchParams].map(String) };
  }

  // A view is of a page if it has the page's path and parameters, whatever others it has.
  const isViewOf = (page, view) => page.path === view.path && page.parameters.every((p) => view.parameters.includes(p));

  async function fromFile() {
    const { pages, popular } = await get(new URL(json, script.src), { credentials: "same-origin" });
    const known = pages.flatMap((page) => [page.href, ...(page.copies ?? [])].map((href) => ({ page, ...parts(href) })));
    known.sort((a, b) => b.parameters.length - a.parameters.length);
    const seen = views.map(([page]) => parts(page)).map((view) => known.find((one) => isViewOf(one, view))?.page);
    const offered = new Set([...(seen.at(-1)?.links ?? []), ...popular]);
    // Keep to the page's language: as the file has it, or the page itself, or else the visit.
    const stated = document.documentElement.lang.toLowerCase();
    const language = seen.at(-1)?.language
      ?? [stated, stated.split("-")[0]].find((tag) => pages.some((page) => page.language === tag))
      ?? seen.findLast((page) => page?.language)?.language;
    const groups = new Set([seen.at(-1)?.group]), titles = new Set();
    return [...offered].map((at) => pages[at]).filter((page) => {
      if (seen.includes(page) || titles.has(page.title) || (page.group && groups.has(page.group))) return false;
      if (language && page.language && page.language !== language) return false;
      groups.add(page.group);
      return titles.add(page.title);
    });
  }

  function show(links) {
    const list = document.createElement("ul"), here = parts(views.at(-1)[0]);
    for (const { href, title } of links) {
      const url = href && new URL(href, location.href);
      if (url?.origin !== location.origin || list.children.length >= top || isViewOf(parts(href), here)) continue;
      const link = Object.assign(document.createElement("a"), { href: url, textContent: title });
      list.appendChild(document.createElement("li")).append(link);
    }
    if (!list.children.length) return box.remove();
    const title = Object.assign(document.createElement("h2"), { textContent: heading });
    box.replaceChildren(...(heading ? [title] : []), list);
    box.className = "semwum";
    box.setAttribute("aria-label", heading || "Recommended pages");
    if (target) document.querySelector(target).append(box);
    else if (document.body.contains(script)) script.after(box);
    else document.body.append(box);
  }

  async function view() {
    const route = /^#!?\//.test(location.hash) ? location.hash : "";
    const page = location.pathname + location.search + route;
    if (inSightSince !== null) clock(false);
    views = restore();
    openedAt = Date.now();
    if (views.at(-1)?.[0] !== page) views.push([page, 0]);
    clock(!document.hidden);
    const turn = ++latest;
    try {
      const links = await (json ? fromFile() : fromServer());
      if (turn === latest) show(links);
    } catch (error) {
      console.warn("semwum:", error.message);
    }
  }

  window.semwum = { view };
  document.addEventListener("visibilitychange", () => clock(!document.hidden));
  addEventListener("pagehide", () => clock(false));
  addEventListener("pageshow", (event) => event.persisted && view());
  addEventListener("popstate", view);
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", view);
  else view();
})();
