// Make a production build of a site in a work folder: node build.mjs SITE FOLDER

import { execSync } from "node:child_process";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32, deflateSync } from "node:zlib";

import { pages } from "./sites/content.mjs";

// A PNG file of one pixel.
function png(shade) {
  const uint32 = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const chunk = (type, data) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return Buffer.concat([uint32(data.length), body, uint32(crc32(body))]);
  };
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", Buffer.concat([uint32(1), uint32(1), Buffer.from([8, 2, 0, 0, 0])])),
    chunk("IDAT", deflateSync(Buffer.from([0, shade, 160, 80]))),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

const [site, folder] = process.argv.slice(2);
const sites = join(import.meta.dirname, "sites");
cpSync(join(sites, site), folder, { recursive: true });
const shared = ["content.mjs", "style.css", ...(site.startsWith("next-") ? ["next-article.js"] : [])];
for (const name of shared) cpSync(join(sites, name), join(folder, name));

const assets = join(folder, ["sveltekit", "gatsby"].includes(site) ? "static" : "public");
mkdirSync(join(assets, "images"), { recursive: true });
[...new Set(pages.map((page) => page.image)), "/favicon.ico"].forEach((path, index) =>
  writeFileSync(join(assets, path), png(40 * index)),
);

const noTelemetry = ["NEXT", "NUXT", "GATSBY"].map((name) => [`${name}_TELEMETRY_DISABLED`, "1"]);
execSync("npm install --no-audit --no-fund && npm run build", {
  cwd: folder,
  stdio: "inherit",
  env: { ...process.env, ...Object.fromEntries(noTelemetry), CI: "1" },
});
