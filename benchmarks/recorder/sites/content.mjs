// The pages of every recorded site: a garden centre with guides, a blog and a shop.

const SECTIONS = {
  guides: ["pruning", "compost", "watering", "sowing", "mulching", "grafting"],
  blog: ["first-frost", "spring-plans", "slug-season", "new-pond", "seed-swap", "harvest-notes"],
  shop: ["spade", "trowel", "shears", "gloves", "hose", "wheelbarrow"],
};
const articlesOf = (section) => SECTIONS[section].map((slug) => `/${section}/${slug}`);
const sections = Object.keys(SECTIONS);
const articles = sections.flatMap(articlesOf);

function link(path) {
  const name = path.split("/").pop().replace("-", " ") || "home";
  return { path, title: name[0].toUpperCase() + name.slice(1) };
}

function page(path, targets) {
  const { title } = link(path);
  const text = `${title} takes patience, good soil and a little luck with the weather. `.repeat(5);
  // A product has a picture of its own. Other pages share their section's.
  const [, section, slug] = path.split("/");
  const image = `/images/${(section === "shop" && slug) || (section in SECTIONS ? section : "garden")}.png`;
  return { path, title, text, image, links: targets.map(link) };
}

// An article links to two in its own section and two in the others.
function related(path) {
  const own = articlesOf(path.split("/")[1]);
  const near = [1, 3].map((step) => own[(own.indexOf(path) + step) % own.length]);
  const far = [6, 11].map((step) => articles[(articles.indexOf(path) + step) % articles.length]);
  return [...new Set([...near, ...far])];
}

export const pages = [
  page("/", articles.filter((_, index) => index % 3 === 0)),
  page("/about", ["/blog/new-pond", "/contact"]),
  page("/contact", ["/about", "/shop"]),
  ...sections.map((section) => page(`/${section}`, articlesOf(section))),
  ...articles.map((path) => page(path, related(path))),
];
export const navigation = ["/", ...sections.map((section) => `/${section}`), "/about"].map(link);
export const pageAt = (path) => pages.find((page) => page.path === (path.replace(/\/$/, "") || "/"));
