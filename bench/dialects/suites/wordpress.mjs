import { execFileSync } from "node:child_process";
import { cpSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { casesOn, freePort, recorded, start } from "./harness.mjs";

const { INSTALLED, SCRATCH } = process.env;
const usr = `${INSTALLED}/debian/usr`;
const site = `${SCRATCH}/site`;
process.env.LD_LIBRARY_PATH = `${usr}/lib/${process.arch === "arm64" ? "aarch64" : "x86_64"}-linux-gnu`;

const [databasePort, port] = [await freePort(), await freePort()];
const database = ["--no-defaults", `--basedir=${usr}`, `--datadir=${SCRATCH}/data`, `--user=${userInfo().username}`];
execFileSync(`${usr}/bin/mariadb-install-db`, [...database, "--auth-root-authentication-method=normal"], { stdio: ["ignore", 2, 2] });
await start(databasePort, `${usr}/sbin/mariadbd`, [...database, `--port=${databasePort}`, "--bind-address=127.0.0.1", "--socket=db.sock"]);
const origin = await recorded(port);

cpSync(`${usr}/share/wordpress`, site, { recursive: true, filter: (path) => !path.endsWith("wp-config.php") });
const constants = { DB_NAME: "test", DB_USER: "root", DB_PASSWORD: "", DB_HOST: `127.0.0.1:${databasePort}`, WP_HOME: origin, WP_SITEURL: origin, DISABLE_WP_CRON: true };
const defines = Object.entries(constants).map(([name, value]) => `define("${name}", ${JSON.stringify(value)});`);
const offline = 'function wp_mail() {} $wp_filter["pre_http_request"][10][] = ["function" => fn() => new WP_Error("offline"), "accepted_args" => 0];';
writeFileSync(`${site}/wp-config.php`, `<?php ${defines.join("")} $table_prefix = "wp_"; ${offline} require ABSPATH . "wp-settings.php";`);
const php = (code, first = "") => execFileSync("php", ["-r", `$_SERVER["HTTP_HOST"] = "127.0.0.1"; ${first} require "wp-load.php"; ${code}`], { cwd: site, encoding: "utf8" });
php(`require "wp-admin/includes/upgrade.php"; wp_install("Notes", "admin", "admin@app.test", false, "", "bench");`, 'define("WP_INSTALLING", true);');
const draft = php('echo wp_insert_post(["post_title" => "Draft", "post_author" => 1]);');
await start(port, "php", ["-S", `127.0.0.1:${port}`, "-t", site]);

const rows = "SELECT name FROM wp_terms UNION SELECT comment_content FROM wp_comments UNION SELECT CONCAT(post_title, post_content) FROM wp_posts WHERE post_type = 'post'";
const rowCase = casesOn(() => JSON.parse(php(`echo json_encode($wpdb->get_col("${rows}"));`)));

const login = await fetch(`${origin}/wp-login.php`, { method: "POST", redirect: "manual", body: new URLSearchParams({ log: "admin", pwd: "bench" }) });
const cookie = login.headers.getSetCookie().map((line) => line.split(";")[0]).join("; ");
const session = decodeURIComponent(cookie.match(/wordpress_logged_in_\w+=([^;]+)/)[1]);
const nonce = (action) => php(`$_COOKIE[LOGGED_IN_COOKIE] = '${session}'; wp_set_current_user(1); echo wp_create_nonce("${action}");`);
const ajax = (action, fields, headers = { cookie }) => () =>
  fetch(`${origin}/wp-admin/admin-ajax.php`, { method: "POST", headers, body: new URLSearchParams({ action, ...fields }) });

const tag = { "tag-name": "a", taxonomy: "post_tag", screen: "edit-post_tag", "_wpnonce_add-tag": nonce("add-tag") };
await rowCase("add-tag", 1, ajax("add-tag", tag));
await rowCase("add-tag-duplicate", 1, ajax("add-tag", tag));
await rowCase("stale-nonce", 1, ajax("add-tag", { ...tag, "tag-name": "b", "_wpnonce_add-tag": "0" }));
await rowCase("signed-out", 1, ajax("add-tag", { ...tag, "tag-name": "b" }, {}));
const rename = (name) => ({ tax_ID: 2, taxonomy: "post_tag", name, _inline_edit: nonce("taxinlineeditnonce") });
await rowCase("rename-tag", 1, ajax("inline-save-tax", rename("c")));
await rowCase("rename-tag-to-nothing", 1, ajax("inline-save-tax", rename("")));
await rowCase("delete-tag", 1, ajax("delete-tag", { tag_ID: 2, taxonomy: "post_tag", _wpnonce: nonce("delete-tag_2") }));
await rowCase("delete-tag-already-gone", 1, ajax("delete-tag", { tag_ID: 2, taxonomy: "post_tag", _wpnonce: nonce("delete-tag_2") }));
const comment = (content) => ({ comment_post_ID: 1, content, "_ajax_nonce-replyto-comment": nonce("replyto-comment") });
await rowCase("reply", 1, ajax("replyto-comment", comment("Error: a reply")));
await rowCase("reply-empty", 1, ajax("replyto-comment", comment("")));
await rowCase("query-attachments", 0, ajax("query-attachments", {}));

const beat = { _nonce: nonce("heartbeat-nonce"), screen_id: "post" };
const autosave = (content, _wpnonce) => Object.fromEntries(Object.entries({ post_id: draft, post_type: "post", content, _wpnonce }).map(([key, value]) => [`data[wp_autosave][${key}]`, value]));
await rowCase("heartbeat", 0, ajax("heartbeat", beat));
await rowCase("autosave", 1, ajax("heartbeat", { ...beat, ...autosave("one", nonce(`update-post_${draft}`)) }));
await rowCase("autosave-stale-nonce", 1, ajax("heartbeat", { ...beat, ...autosave("two", "0") }));

const batch = (...names) => () =>
  fetch(`${origin}/?rest_route=/batch/v1`, {
    method: "POST",
    headers: { cookie, "x-wp-nonce": nonce("wp_rest"), "content-type": "application/json" },
    body: JSON.stringify({ requests: names.map((name) => ({ method: "POST", path: "/wp/v2/tags", body: { name } })) }),
  });
await rowCase("batch", 2, batch("d", "e"));
await rowCase("batch-one-fails", 2, batch("e", "f"));
await rowCase("batch-all-fail", 2, batch("d", "e"));
process.exit();
