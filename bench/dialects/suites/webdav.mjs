import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { casesOn, freePort, recorded, start } from "./harness.mjs";

const root = `${process.env.SCRATCH}/root`;
const config = `${process.env.SCRATCH}/config.json`;
const port = await freePort();
mkdirSync(root);
writeFileSync(config, JSON.stringify({ host: "127.0.0.1", port, provider_mapping: { "/": root }, property_manager: true, simple_dc: { user_mapping: { "*": true } } }));
await start(port, process.env.PYTHON, ["-m", "wsgidav.server.server_cli", "--config", config]);
const origin = await recorded(port);

const dav = (method, path, body, headers) => fetch(origin + path, { method, body, headers: { "content-type": "application/xml", ...headers } });
const colours = async () => (await (await dav("PROPFIND", "/", undefined, { depth: "1" })).text()).match(/>colour-\w+</g) ?? [];
const fileCase = casesOn(async () => [...readdirSync(root, { recursive: true }), ...(await colours())]);
const patch = (props) => () => dav("PROPPATCH", "/a.txt", `<propertyupdate xmlns="DAV:" xmlns:n="urn:notes"><set><prop>${props}</prop></set></propertyupdate>`);

await fileCase("put", 1, () => dav("PUT", "/a.txt", "text"));
await fileCase("make-folder", 1, () => dav("MKCOL", "/folder"));
await fileCase("copy", 1, () => dav("COPY", "/a.txt", undefined, { destination: `${origin}/folder/b.txt` }));
await fileCase("set-property", 1, patch("<n:colour>colour-red</n:colour>"));
await fileCase("set-protected-property", 1, patch("<n:colour>colour-blue</n:colour><getetag>x</getetag>"));
await dav("LOCK", "/folder/b.txt", '<lockinfo xmlns="DAV:"><lockscope><exclusive/></lockscope><locktype><write/></locktype><owner>other</owner></lockinfo>');
await fileCase("delete-folder-with-locked-file", 1, () => dav("DELETE", "/folder/"));
process.exit();
