// One visitor's random walk through a site, with the mouse and at a person's pace.

import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

import { HOST, SEARCH_ENGINES } from "./nginx.mjs";
import { pageAt, pages } from "./sites/content.mjs";

const CHANCE = { search: 0.5, enterAtHome: 0.3, back: 0.15, scroll: 0.6, idleHover: 0.35, navigation: 0.3 };

function seeded(seed) {
  let count = 0;
  const next = () => createHash("sha256").update(`${seed} ${count++}`).digest().readUInt32BE() / 2 ** 32;
  return {
    chance: (probability) => next() < probability,
    between: (low, high) => low + next() * (high - low),
    pick: (items) => items[Math.floor(next() * items.length)],
  };
}

// Walk in the browser tab `tab`, and call `onView({ time, page, how })` for each page that opens.
export async function walk(tab, { seed, trailingSlash, onView }) {
  const random = seeded(seed);
  const pause = (low, high) => sleep(1000 * random.between(low, high));
  let mouse = { x: 1200, y: 400 };

  async function moveMouse(to) {
    for (const share of [0.35, 0.65, 0.85, 0.95, 1]) {
      await tab.mouse.move(mouse.x + share * (to.x - mouse.x), mouse.y + share * (to.y - mouse.y));
      await sleep(40);
    }
    mouse = to;
  }

  const links = () =>
    tab.evaluate(() =>
      [...document.links].map((link) => {
        const box = link.getClientRects()[0];
        const place = box && { x: box.x + box.width / 2, y: box.y + box.height / 2 };
        const inView = place?.y > 5 && place.y < innerHeight - 5;
        const elsewhere = !link.hash && link.href !== location.href;
        const inBar = !!link.closest("nav, footer");
        return { host: link.host, path: link.pathname, inBar, inView, usable: box?.width > 5 && elsewhere, ...place };
      }),
    );

  async function scroll(deltaY) {
    await moveMouse({ x: 1200, y: Math.round(random.between(200, 500)) });
    await tab.mouse.wheel({ deltaY: Math.round(deltaY) });
    await sleep(700);
  }

  // Choose a link to one of the site's pages, scroll to it and rest the mouse on it.
  async function hoverOverLink() {
    const all = await links();
    const usable = all.filter(({ usable, host, path }) => usable && host === HOST && pageAt(path));
    const inBar = random.chance(CHANCE.navigation);
    const preferred = usable.filter((link) => link.inBar === inBar);
    const index = all.indexOf(random.pick(preferred.length ? preferred : usable));
    for (let tries = 0; tries < 20; tries++) {
      const { x, y, path, inView } = (await links())[index];
      if (!inView) await scroll(y - 360);
      else if (mouse.x === Math.round(x) && mouse.y === Math.round(y)) return path;
      else await moveMouse({ x: Math.round(x), y: Math.round(y) });
    }
    throw new Error(`cannot reach the link to ${all[index].path}`);
  }

  // Run `action`, and report the view once the page's own text is on screen.
  async function open(page, how, action) {
    const time = new Date();
    await action();
    const shown = () => tab.evaluate(() => [location.pathname, document.body.innerText]);
    for (let tries = 0; tries < 120; tries++) {
      await sleep(500);
      const [path, text] = await shown().catch(() => []); // fails while documents change
      if (path === page && text.includes(pageAt(page).text.trim())) return onView({ time, page, how });
    }
    throw new Error(`${page} did not open by ${how}`);
  }

  async function click() {
    await tab.mouse.down();
    await pause(0.06, 0.14);
    await tab.mouse.up();
  }

  async function read() {
    const dwell = pause(5, 18);
    await pause(1.5, 3);
    if (random.chance(CHANCE.scroll)) await scroll(random.between(200, 1200));
    if (random.chance(CHANCE.idleHover)) {
      await hoverOverLink();
      await pause(0.3, 1.5);
      await moveMouse({ x: 1200, y: mouse.y });
    }
    await dwell;
  }

  const { path } = random.chance(CHANCE.enterAtHome) ? pages[0] : random.pick(pages);
  const history = [trailingSlash && path !== "/" ? `${path}/` : path];
  if (random.chance(CHANCE.search)) {
    await tab.goto(`https://${random.pick(SEARCH_ENGINES)}/search?q=${history[0]}`);
    await open(history[0], "entry", () => tab.click("a"));
  } else {
    await open(history[0], "entry", () => tab.goto(`https://${HOST}${history[0]}`));
  }
  await read();
  for (let clicks = Math.floor(random.between(1, 8)); clicks > 0; clicks--) {
    if (history.length > 1 && random.chance(CHANCE.back)) {
      history.pop();
      await open(history.at(-1), "back", () => tab.evaluate(() => void setTimeout(() => window.history.back())));
    } else {
      history.push(await hoverOverLink());
      await pause(0.15, 0.8);
      await open(history.at(-1), "click", click);
    }
    await read();
  }
}
