import { readdirSync } from "node:fs";
import { browserFetch, casesOn, freePort, recorded, start } from "./harness.mjs";

const port = await freePort();
await start(port, process.env.PYTHON, ["inertia_site.py", `127.0.0.1:${port}`]);
const origin = await recorded(port);
const noteCase = casesOn(() => readdirSync(process.env.SCRATCH));

const send = browserFetch();
const visit = (method, then, title, version = "1.0") => () =>
  send(`${origin}/notes/${then}`, {
    method,
    body: JSON.stringify({ title }),
    headers: { "content-type": "application/json", "x-inertia": "true", "x-inertia-version": version },
  });

await noteCase("add", 1, visit("POST", "back", "a"));
await noteCase("duplicate", 1, visit("POST", "back", "a"));
await noteCase("put", 1, visit("PUT", "back", "b"));
await noteCase("put-duplicate", 1, visit("PUT", "back", "b"));
await noteCase("renders", 1, visit("POST", "render", "c"));
await noteCase("renders-errors", 1, visit("POST", "render", "c"));
await noteCase("leaves-the-site", 1, visit("POST", "leave", "d"));
await noteCase("session-expired", 1, visit("POST", "guarded", "e"));
await noteCase("stale-assets", 1, visit("POST", "back", "f", "0.9"));
process.exit();
