import { mkdirSync, writeFileSync } from "node:fs";
import { addNote, freePort, noteCase, recorded } from "./harness.mjs";

globalThis.addNote = addNote;
const actions = {
  returnsNothing: "void addNote('nothing')",
  returnsSuccess: "({ success: true, at: new Date(0), note: addNote('success') })",
  redirects: "redirect(303, '/notes/' + addNote('redirects').id)",
  logout: "addNote('signed out') && redirect(303, '/login')",
  fails: "fail(400, { title: '', missing: true })",
  failsWithMessage: "fail(422, { message: 'That title is taken' })",
  returnsError: "({ error: 'That title is taken' })",
  throws: "error(403, 'Not yours')",
  sessionExpired: "redirect(303, '/login')",
  search: "({ found: [] })",
};
const files = {
  "src/app.html": "%sveltekit.head%<div>%sveltekit.body%</div>",
  "src/routes/notes/+page.svelte": "",
  "src/routes/notes/+page.server.js": `import { error, fail, redirect } from "@sveltejs/kit";
    export const actions = { ${Object.entries(actions).map(([name, code]) => `${name}: () => ${code}`)} };`,
};
process.chdir(process.env.SCRATCH);
mkdirSync("src/routes/notes", { recursive: true });
for (const [path, text] of Object.entries(files)) writeFileSync(path, text);

// Only now, since they note the working directory as they load.
const { sveltekit } = await import("@sveltejs/kit/vite");
const { createServer } = await import("vite");
const port = await freePort();
const vite = await createServer({ plugins: [sveltekit()], logLevel: "silent", server: { host: "127.0.0.1", port } });
await vite.listen();
const origin = await recorded(port);

// The request that use:enhance sends.
const headers = { accept: "application/json", "x-sveltekit-action": "true", origin };
for (const name of Object.keys(actions)) {
  const body = new URLSearchParams({ title: name });
  await noteCase(name, name === "search" ? 0 : 1, () => fetch(`${origin}/notes?/${name}`, { method: "POST", headers, body }));
}
process.exit();
