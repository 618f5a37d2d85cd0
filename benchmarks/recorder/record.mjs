// Record visits to a built site: node record.mjs BUILD OUTPUT [--seed N] [--visitors N] [--at-once N]
// Writes combined.log, headers.log and truth.csv into OUTPUT.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";

import { chromium, firefox } from "./browsers.mjs";
import { writeCertificate, writeConfiguration } from "./nginx.mjs";
import { walk } from "./visitor.mjs";

const number = (value) => ({ type: "string", default: String(value) });
const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { seed: number(1), visitors: number(20), "at-once": number(10) },
});
const [build, output] = positionals.map((path) => resolve(path));
const site = JSON.parse(readFileSync(join(build, "package.json")));

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

// Run a server until this program ends.
function serve(program, args, settings) {
  const child = spawn(program, args, { detached: true, stdio: ["ignore", "ignore", "inherit"], ...settings });
  child.unref();
  process.on("exit", () => child.exitCode === null && process.kill(-child.pid));
}

const [upstream, ...ports] = await freePorts(Number(options.visitors) + 1);
const networks = ["192.0.2", "198.51.100", "203.0.113"];
const visitors = ports.map((port, index) => ({
  port,
  address: `${networks[index % 3]}.${10 + index}`,
  launch: index % 2 ? firefox : chromium,
  seed: `${basename(build)} ${options.seed} ${index}`,
}));

const folder = mkdtempSync(join(tmpdir(), "recorder-"));
const logs = ["combined.log", "headers.log"].map((name) => join(output, name));
mkdirSync(output, { recursive: true });
for (const log of logs) writeFileSync(log, "");
writeCertificate(folder);
writeConfiguration({ folder, build, output, visitors, upstream });
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
serve("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "stderr"]);
if (site.scripts.start) {
  const env = { ...process.env, PORT: upstream, NEXT_TELEMETRY_DISABLED: "1" };
  serve("npm", ["start"], { cwd: build, env });
  await sleep(10_000);
}

process.setMaxListeners(0);
const truth = [];
const failed = [];
let starting = Promise.resolve(); // browsers start one at a time, since that is their main cost

async function visit({ port, address, launch, seed }) {
  const launched = starting.then(() => launch({ profile: join(folder, address), port, certificates: folder }));
  starting = launched.catch(() => {});
  let browser;
  try {
    browser = await launched;
    process.on("exit", () => browser.process().kill());
    const [tab] = await browser.pages();
    const onView = ({ time, page, how }) => truth.push({ address, time: time.toISOString(), page, how });
    await walk(tab, { seed, trailingSlash: site.trailingSlash, onView });
    console.log(`${address} (${launch.name}) is done`);
  } catch (error) {
    console.error(`${address} (${launch.name}) is left out: ${error.message}`);
    failed.push(address);
  }
  await browser?.close();
}

const waiting = [...visitors];
await Promise.all(
  Array.from({ length: Number(options["at-once"]) }, async () => {
    while (waiting.length) await visit(waiting.shift());
  }),
);

// The truth of a walk that broke off is in doubt, so its visitor is left out of all three files.
const kept = (line) => !failed.some((address) => line.startsWith(`${address} `) || line.includes(`"${address}"`));
for (const log of logs) writeFileSync(log, readFileSync(log, "utf8").split("\n").filter(kept).join("\n"));
const rows = truth
  .filter(({ address }) => !failed.includes(address))
  .sort((a, b) => a.time.localeCompare(b.time))
  .map((view) => Object.values(view).join(","));
writeFileSync(join(output, "truth.csv"), ["address,time,page,how", ...rows, ""].join("\n"));
for (const { address } of visitors) rmSync(join(folder, address), { recursive: true, force: true });
