// Start a browser in a fresh profile, with every host name led to one loopback port.
// Caches and prefetching stay at the browser's defaults.

import { execFileSync } from "node:child_process";
import { X509Certificate, createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import puppeteer from "puppeteer-core";

const run = (program, ...args) => execFileSync(program, args, { encoding: "utf8", stdio: "pipe" }).trim();
const common = { defaultViewport: { width: 1280, height: 720 }, timeout: 120_000, protocolTimeout: 45_000 };

export function chromium({ profile, port, certificates }) {
  const executablePath = run("which", process.env.CHROMIUM ?? "chromium");
  const [version] = run(executablePath, "--version").match(/\d+/);
  // Debian turns preloading off in new profiles. This is Chromium's own default.
  mkdirSync(join(profile, "Default"), { recursive: true });
  writeFileSync(join(profile, "Default", "Preferences"), '{"net": {"network_prediction_options": 0}}');
  // Chromium caches nothing from a site with a certificate error, unless its key is listed.
  const { publicKey } = new X509Certificate(readFileSync(join(certificates, "site.pem")));
  const key = createHash("sha256").update(publicKey.export({ type: "spki", format: "der" }));
  return puppeteer.launch({
    ...common,
    executablePath,
    ignoreDefaultArgs: true,
    args: [
      ...["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--no-proxy-server"],
      ...["--disable-background-networking", "--disable-component-update", "--disable-sync"],
      ...["--disable-breakpad", "--disable-extensions", "--password-store=basic"],
      "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton",
      "--disable-smooth-scrolling",
      ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
      `--user-data-dir=${profile}`,
      `--host-resolver-rules=MAP * 127.0.0.1:${port}`,
      `--ignore-certificate-errors-spki-list=${key.digest("base64")}`,
      "--user-agent=Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) " +
        `Chrome/${version}.0.0.0 Safari/537.36`,
      "about:blank",
    ],
  });
}

export function firefox({ profile, port, certificates }) {
  mkdirSync(profile, { recursive: true });
  run("certutil", "-N", "-d", profile, "--empty-password");
  run("certutil", "-A", "-d", profile, "-n", "recorder", "-t", "C,,", "-i", join(certificates, "ca.pem"));
  // Puppeteer's own preferences turn off telemetry, updates and the other background services.
  return puppeteer.launch({
    ...common,
    browser: "firefox",
    executablePath: run("which", process.env.FIREFOX ?? "firefox-esr"),
    userDataDir: profile,
    extraPrefsFirefox: {
      "network.dns.forceResolve": "127.0.0.1",
      "network.socket.forcePort": `443=${port};80=${port}`,
      "network.proxy.type": 0,
      "network.trr.mode": 5,
      "general.smoothScroll": false,
      "dom.ipc.processPrelaunch.enabled": false,
    },
  });
}
