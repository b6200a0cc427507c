import { execFileSync } from "node:child_process";
import { browserFetch, casesOn, freePort, recorded, start } from "./harness.mjs";

const { INSTALLED, SCRATCH } = process.env;
const wiki = `${INSTALLED}/debian/usr/share/mediawiki`;
const port = await freePort();
const origin = await recorded(port);
const password = "a bench password";
const options = { dbtype: "sqlite", dbpath: SCRATCH, dbname: "wiki", confpath: SCRATCH, server: origin, scriptpath: "", pass: password, skins: "" };
execFileSync("php", [`${wiki}/maintenance/install.php`, ...Object.entries(options).map(([name, value]) => `--${name}=${value}`), "Notes", "Admin"]);
await start(port, "php", ["-S", `127.0.0.1:${port}`, "-t", wiki], { MW_CONFIG_FILE: `${SCRATCH}/LocalSettings.php` });

const rows = "SELECT page_title || page_latest FROM page";
const read = `echo json_encode((new PDO("sqlite:${SCRATCH}/wiki.sqlite"))->query("${rows}")->fetchAll(PDO::FETCH_COLUMN));`;
const pageCase = casesOn(() => JSON.parse(execFileSync("php", ["-r", read])));

const send = browserFetch();
const api = (fields) => send(`${origin}/api.php`, { method: "POST", body: new URLSearchParams({ format: "json", ...fields }) }).then((reply) => reply.text());
const tokenFor = async (type) => JSON.parse(await api({ action: "query", meta: "tokens", type })).query.tokens[`${type}token`];
await api({ action: "clientlogin", username: "Admin", password, loginreturnurl: origin, logintoken: await tokenFor("login") });
const token = await tokenFor("csrf");
const edit = (text, more) => () => api({ action: "edit", title: "Note", text, token, ...more });

await pageCase("edit", 1, edit("one"));
await pageCase("edit-format-2", 1, edit("two", { formatversion: 2 }));
await pageCase("edit-as-xml", 1, edit("three", { format: "xml" }));
await pageCase("edit-changes-nothing", 1, edit("three"));
await pageCase("page-exists", 1, edit("four", { createonly: 1 }));
await pageCase("bad-token", 1, edit("four", { token: "0+\\" }));
await pageCase("bad-token-as-list", 1, edit("four", { token: "0+\\", errorformat: "plaintext", formatversion: 2 }));
await pageCase("bad-token-as-xml", 1, edit("four", { token: "0+\\", format: "xml" }));
await pageCase("preview", 0, () => api({ action: "parse", text: "four", contentmodel: "wikitext" }));
await pageCase("move", 1, () => api({ action: "move", from: "Note", to: "Moved", noredirect: 1, token }));
await pageCase("delete", 1, () => api({ action: "delete", title: "Moved", token }));
await pageCase("delete-already-gone", 1, () => api({ action: "delete", title: "Moved", token }));
process.exit();
