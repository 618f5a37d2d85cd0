// The nginx configuration and the throwaway certificate of a recording.

import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const HOST = "www.example.org";
// nginx answers for these too, with a page of one link.
export const SEARCH_ENGINES = ["www.google.com", "www.bing.com", "duckduckgo.com"];

const FIELDS = `time_iso8601 msec remote_addr scheme host request status body_bytes_sent http_referer
  http_user_agent sent_http_content_type sent_http_cache_control http_sec_purpose http_purpose
  http_x_moz http_sec_fetch_dest http_sec_fetch_mode http_sec_fetch_user http_rsc
  http_next_router_prefetch http_next_router_segment_prefetch http_x_nextjs_data
  http_x_middleware_prefetch`.split(/\s+/);

// Write ca.pem, and site.pem and site.key, which it signs, into a folder.
export function writeCertificate(folder) {
  const names = [HOST, ...SEARCH_ENGINES].map((name) => `DNS:${name}`).join(",");
  const request = (options) =>
    execFileSync("openssl", `req -x509 -newkey rsa:2048 -nodes -days 1 ${options}`.split(" "), {
      cwd: folder,
      stdio: "pipe",
    });
  request("-subj /CN=recorder -keyout ca.key -out ca.pem");
  request(
    `-subj /CN=${HOST} -keyout site.key -out site.pem -CA ca.pem -CAkey ca.key ` +
      `-addext subjectAltName=${names} -addext basicConstraints=CA:FALSE`,
  );
}

// Write nginx.conf into `folder`. Each visitor has a loopback port, which is logged as its address.
// A site with a server.conf is served by it; any other is proxied to the port `upstream`.
export function writeConfiguration({ folder, build, output, visitors, upstream }) {
  const listen = visitors.map(({ port }) => `listen 127.0.0.1:${port} ssl http2;`).join(" ");
  const variable = (field) => (field === "remote_addr" ? "$visitor" : `$${field}`);
  const json = FIELDS.map((field) => `"${field}":"${variable(field)}"`).join(",");
  const own = join(build, "server.conf");
  const serve = existsSync(own)
    ? readFileSync(own, "utf8").replaceAll("BUILD", build)
    : `location / { proxy_pass http://127.0.0.1:${upstream}; proxy_http_version 1.1;
         proxy_set_header Host $host; proxy_set_header X-Forwarded-Proto $scheme; }`;
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
  writeFileSync(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; error_log stderr;
    events { worker_connections 2048; }
    http {
      include /etc/nginx/mime.types; gzip on; access_log off;
      ${temporary.map((name) => `${name}_temp_path ${name};`).join(" ")}
      ssl_certificate site.pem; ssl_certificate_key site.key; ssl_protocols TLSv1.2 TLSv1.3;
      map $server_port $visitor { ${visitors.map((v) => `${v.port} ${v.address};`).join(" ")} }
      log_format plain '$visitor - $remote_user [$time_local] "$request" $status $body_bytes_sent '
        '"$http_referer" "$http_user_agent"';
      log_format headers escape=json '{${json}}';
      server { ${listen} ssl_reject_handshake on; }
      server {
        ${listen} server_name ${SEARCH_ENGINES.join(" ")}; default_type text/html;
        return 200 '<a href="https://${HOST}$arg_q">A garden centre</a>';
      }
      server {
        ${listen} server_name ${HOST};
        access_log ${output}/combined.log plain; access_log ${output}/headers.log headers;
        ${serve}
      }
    }`,
  );
}
