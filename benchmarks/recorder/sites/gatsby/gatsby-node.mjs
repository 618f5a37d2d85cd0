import { resolve } from "node:path";

import { navigation, pages } from "./content.mjs";

export function createPages({ actions }) {
  for (const page of pages) {
    actions.createPage({ path: page.path, component: resolve("src/page.js"), context: { page, navigation } });
  }
}
