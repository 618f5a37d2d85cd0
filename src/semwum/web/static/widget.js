// semwum's "you may also want" links. It sets no cookie: the visit stays in this tab's storage.
(() => {
  "use strict";
  const KEY = "semwum", LONGEST_VISIT = 50, IDLE_MS = 30 * 60 * 1000, PATIENCE_MS = 10000;
  const LONGEST_RECORDED_URL = 1000, MOST_SHARDS = 4, MOST_SPARE_LINKS = 20;
  const script = document.currentScript;
  const {
    json, target, method, goal, only, holdout, base: givenBase,
    record: recordUrl = "record.json", top = 5, heading = "You may also want",
    menus = ":is(nav, header, footer):not(article *), [role=navigation], [role=banner], [role=contentinfo]",
  } = script.dataset;
  const box = document.createElement("nav");
  let visit; // when it was last active, its `views` as [page, seconds in sight], and its holdout
  let current; // this view's page, its random id, and what cancels its requests
  let base = "", inSightSince = null;

  // The visit

  function restore() {
    try {
      const stored = JSON.parse(sessionStorage.getItem(KEY));
      if (Date.now() - stored.at < IDLE_MS) return { ...stored, views: stored.views.slice(1 - LONGEST_VISIT) };
    } catch {}
    // If storage is blocked or full, the visit is this page alone, and takes no part in a holdout.
    const share = Number(holdout), drawn = { views: [], holdout: share, heldOut: Math.random() < share };
    return share > 0 && share < 1 && store(drawn) ? drawn : { views: [] };
  }

  function store(value) {
    try {
      sessionStorage.setItem(KEY, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  }

  function clock(inSight) {
    if (!visit) return;
    if (inSightSince !== null) visit.views.at(-1)[1] += (performance.now() - inSightSince) / 1000;
    inSightSince = inSight ? performance.now() : null;
    store(visit);
  }

  // Pages

  const plain = (text) => text.replace(/(%[\da-f]{2})+/gi, unescape);
  const isUnder = (page, folder) => `${page.replace(/[?#].*/, "")}/`.startsWith(`${folder}/`);
  const asLogged = (page) => (base && isUnder(page, base) ? page.slice(base.length).replace(/^\/?/, "/") : page);
  const pageOf = (url) => url.pathname + url.search + (/^#!?\//.test(url.hash) ? url.hash : "");

  // A page's path without `index`, `.html` or a last slash, its route, and its parameters.
  // `shards.py` reads a page in the same way.
  function parts(page) {
    const { pathname, search, hash } = new URL(location.origin + page);
    const path = plain(pathname.replace(/;[^/]*/g, "")).replace(/\/(index|default)\.\w+$|\.html?$|\/$/i, "");
    const parameters = search.slice(1).split("&").filter(Boolean).map((one) => plain(one.replaceAll("+", " ")));
    return { path: path + plain(hash.replace(/\/?(\?.*)?$/, "")), parameters };
  }

  // A view is of a page if it has the page's path and parameters, whatever others it has.
  const isViewOf = (page, view) => page.path === view.path && page.parameters.every((p) => view.parameters.includes(p));

  // The sub-path that the site is under and its log lacks, as where a proxy takes it off.
  // It is the folder that holds both this page and the script, if the model seems not to know it.
  async function findBase({ page, signal }) {
    if (givenBase !== undefined) return givenBase.replace(/\/$/, "");
    const own = new URL(".", script.src), folders = own.pathname.split("/").slice(0, -1);
    while (folders.length > 1 && !isUnder(page, folders.join("/"))) folders.pop();
    if (folders.length < 2 || own.origin !== location.origin) return "";
    if (visit.bases?.[own] !== undefined) return visit.bases[own];
    const offered = (await ask([[page, 0]], signal)).map((link) => link.href).filter(Boolean);
    const linked = new Set([...document.links].map((link) => link.pathname));
    const fits = (href) => isUnder(href, `/${folders[1]}`) || (href !== "/" && linked.has(href));
    visit.bases = { ...visit.bases, [own]: offered.length && !offered.some(fits) ? folders.join("/") : "" };
    return visit.bases[own];
  }

  // Requests. Each has `?semwum`, by which it is known in the site's log.

  const send = (url, query, options) => fetch(Object.assign(new URL(url, script.src), { search: query }), {
    credentials: "omit", referrerPolicy: "no-referrer", priority: "low", ...options,
  });

  async function get(url, options) {
    const response = await send(url, `semwum${url.search.replace("?", "&")}`, options);
    if (!response.ok) throw new Error(`${url} answered ${response.status}. ${await response.text()}`.slice(0, 300));
    return response.json();
  }

  // A line for the site's log. `traffic/records.py` reads it.
  function record(kind, fields, options) {
    if (!recordUrl || window.top !== window || fields.page?.length > LONGEST_RECORDED_URL) return;
    const given = Object.entries({ semwum: kind, ...fields }).filter(([, value]) => value);
    const query = String(new URLSearchParams(given)).replace(/%2[FC]/g, unescape);
    send(recordUrl, query, { mode: "no-cors", ...options }).catch(() => {});
  }

  function recordView({ page, id, signal }, before) {
    const referrer = document.referrer && new URL(document.referrer);
    const isOwn = referrer.origin === location.origin;
    const from = before ?? (isOwn ? pageOf(referrer) : referrer && `${referrer.protocol}//${referrer.host}`);
    const shorter = (url) => asLogged(url).replace(/(#[^?]*)\?.*/, "$1");
    record("view", {
      id, site: location.host, page: shorter(page), from: shorter(from).slice(0, LONGEST_RECORDED_URL),
      holdout: visit.holdout, links: visit.heldOut && "no",
    }, { signal });
  }

  // Links, as [{href, title, evidence}]

  const ask = (views, signal) => (json ? fromFiles : fromServer)(views, signal);

  // A plain-text POST needs no preflight.
  const fromServer = (views, signal) => get(new URL("recommend", script.src), {
    method: "POST",
    signal,
    body: JSON.stringify({
      pages: views.map(([page]) => page.slice(0, 2000)),
      seconds: views.slice(0, -1).map(([, seconds]) => Math.round(seconds * 10) / 10),
      top: Math.min(Number(top) + 3 + Math.min(menuPages().length, MOST_SPARE_LINKS), 100), // some are left out
      method,
      goal,
      only: only || undefined,
    }),
  });

  function crc32(text) {
    let crc = -1;
    for (const byte of new TextEncoder().encode(text)) {
      crc ^= byte;
      for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
    }
    return ~crc >>> 0;
  }

  // The index, and the shards that may hold a view's page. Each file stands by itself, so any mix
  // of two exports is right. A shard is missing if a new export has just changed their number.
  async function filesFor(view, signal, isRetry) {
    const url = new URL(json, script.src), options = { credentials: "same-origin", cache: "no-cache", signal };
    const index = await get(url, options);
    if (!index.shards) return [index];
    const naming = view.parameters.filter((one) => index.parameters.includes(one.split("=")[0]));
    const keys = [view.path, ...naming.map((one) => `${view.path}?${one}`)].slice(0, MOST_SHARDS);
    const names = new Set(keys.map((key) => `recommendations/${index.shards}-${crc32(key) % index.shards}.json`));
    try {
      return [index, ...await Promise.all([...names].map((name) => get(new URL(name, url), options)))];
    } catch {
      return isRetry ? [index] : filesFor(view, signal, true);
    }
  }

  async function fromFiles(views, signal) {
    const viewed = views.map(([page]) => parts(page));
    const files = await filesFor(viewed.at(-1), signal), [index] = files;
    const known = files.flatMap((file) => file.pages.flatMap((page) =>
      [page.href, ...(page.copies ?? [])].map((href) => ({ file, page, ...parts(href) }))));
    known.sort((a, b) => b.parameters.length - a.parameters.length || !a.page.links?.length - !b.page.links?.length);
    const matches = viewed.map((view) => known.find((one) => isViewOf(one, view)));
    const seen = matches.map((match) => match?.page), here = seen.at(-1);
    const offered = [
      ...(here?.links ?? []).map((at, n) => ({ ...matches.at(-1).file.pages[at], evidence: here.evidence?.[n] })),
      ...index.popular.map((at) => ({ ...index.pages[at], evidence: "popular" })),
    ];
    // Keep to the page's language: as the file has it, or the page itself, or else the visit.
    const stated = document.documentElement.lang.toLowerCase();
    const language = here?.language
      ?? [stated, stated.split("-")[0]].find((tag) => index.pages.some((page) => page.language === tag))
      ?? seen.findLast((page) => page?.language)?.language;
    const hrefs = new Set(seen.map((page) => page?.href)), groups = new Set([here?.group]), titles = new Set();
    return offered.filter((page) => {
      if (hrefs.has(page.href) || titles.has(page.title) || (page.group && groups.has(page.group))) return false;
      if (language && page.language && page.language !== language) return false;
      hrefs.add(page.href);
      groups.add(page.group);
      return titles.add(page.title);
    });
  }

  // The page

  // The pages of this site that the page's own menus link to.
  function menuPages() {
    const isInMenu = (link) => link.origin === location.origin && link.closest(menus) && !link.closest("nav.semwum");
    const pages = new Set(menus ? [...document.links].filter(isInMenu).map((link) => asLogged(pageOf(link))) : []);
    return [...pages].map(parts);
  }

  function show(offered, { page, id }) {
    const known = [parts(asLogged(page)), ...menuPages()];
    const links = offered
      .filter(({ href }) => href && new URL(base + href, location.href).origin === location.origin)
      .filter(({ href }) => !known.some((view) => isViewOf(parts(href), view)))
      .slice(0, top);
    if (!links.length) return box.remove();
    const list = document.createElement("ul");
    const watcher = new IntersectionObserver((changes) => changes.some((one) => one.isIntersecting) && noteShown());
    let isNoted = false;
    function noteShown(options = { signal: AbortSignal.timeout(PATIENCE_MS) }) {
      watcher.disconnect();
      if (!isNoted) record("shown", { id, reasons: links.map((link) => link.evidence || "other").join() }, options);
      isNoted = true;
    }
    links.forEach(({ href, title }, at) => {
      const link = Object.assign(document.createElement("a"), { href: new URL(base + href, location.href), textContent: title });
      // A menu may open the link too. A click counts only if a view of its page follows.
      link.onclick = link.onauxclick = link.oncontextmenu = () => {
        noteShown({ keepalive: true });
        record("click", { id, page: href, position: at + 1 }, { keepalive: true });
      };
      list.appendChild(document.createElement("li")).append(link);
    });
    const title = Object.assign(document.createElement("h2"), { textContent: heading });
    box.replaceChildren(...(heading ? [title] : []), list);
    box.className = "semwum";
    box.setAttribute("aria-label", heading || "Recommended pages");
    if (target) document.querySelector(target).append(box);
    else if (document.body.contains(script)) script.after(box);
    else document.body.append(box);
    watcher.observe(list);
  }

  async function view() {
    if (document.prerendering) return;
    const page = pageOf(location), isNew = page !== current?.page;
    if (inSightSince !== null) clock(false);
    visit = { ...restore(), at: Date.now() };
    const before = visit.views.at(-1)?.[0];
    if (before !== page) visit.views.push([page, 0]);
    clock(!document.hidden);
    // A request that hangs is given up, as it holds one of the few connections that the page has.
    if (isNew) current?.requests.abort();
    if (isNew && current?.page) box.remove();
    const requests = new AbortController(), id = isNew ? 1 + Math.floor(Math.random() * 1e9) : current.id;
    const mine = current = { page, id, requests, signal: requests.signal };
    setTimeout(() => requests.abort(), PATIENCE_MS);
    try {
      base = await findBase(mine).catch(() => base);
      if (isNew) recordView(mine, before);
      if (visit.heldOut) return box.remove();
      const links = await ask(visit.views.map(([viewed, seconds]) => [asLogged(viewed), seconds]), mine.signal);
      if (mine === current) show(links, mine);
    } catch (error) {
      if (mine === current) console.warn("semwum:", error.message);
    }
  }

  window.semwum = { view };
  document.addEventListener("visibilitychange", () => clock(!document.hidden));
  document.addEventListener("prerenderingchange", view);
  addEventListener("pagehide", () => {
    clock(false);
    visit = null; // later pages add to it, so a page that is restored must not store its own again
  });
  addEventListener("pageshow", (event) => {
    if (!event.persisted || !current) return;
    current.page = null; // a return from the back/forward cache is another view
    view();
  });
  addEventListener("popstate", view);
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", view);
  else view();
})();
