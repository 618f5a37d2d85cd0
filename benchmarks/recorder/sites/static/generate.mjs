// Plain, cacheable HTML. Each section has one kind of hint and one kind of request that is no page.

import { cpSync, mkdirSync, writeFileSync } from "node:fs";

import { navigation, pages } from "./content.mjs";

const url = (path) => path.replace(/\/?$/, "/");
const link = ({ path, title }) => `<a href="${url(path)}">${title}</a>`;
const onHover = (action) =>
  `<script type="speculationrules">
   {"${action}": [{"where": {"href_matches": "/*"}, "eagerness": "moderate"}]}</script>`;

const EXTRAS = {
  guides: (page) =>
    `<link rel="prefetch" href="${url(page.links[0].path)}"><iframe src="/opening-hours"></iframe>`,
  blog: (_, index) => `${onHover("prerender")}<img src="/thumbnail/${index}" alt="">`,
  shop: (_, index) =>
    `${onHover("prefetch")}<script>
     const poll = () => fetch("/stock?item=${index}");
     poll(); setInterval(poll, 7000);</script>`,
};

cpSync("style.css", "public/style.css");
pages.forEach((page, index) => {
  cpSync(`public${page.image}`, `public/thumbnail/${index}`);
  mkdirSync(`public${page.path}`, { recursive: true });
  writeFileSync(
    `public${url(page.path)}index.html`,
    `<!doctype html><meta charset="utf-8"><title>${page.title}</title>
     <link rel="stylesheet" href="/style.css">
     <nav>${navigation.map(link).join("")}</nav>
     <h1>${page.title}</h1><img src="${page.image}" alt="">
     ${page.links.map((target) => `<p>${page.text} ${link(target)}</p>`).join("\n")}
     ${EXTRAS[page.path.split("/")[1]]?.(page, index) ?? ""}
     <footer><a href="/contact/">Contact</a></footer>`,
  );
});
