import http from "node:http";
import { buffer } from "node:stream/consumers";
import { createRequestHandler, data, redirect } from "react-router";
import { addNote, listen, noteCase, notes, recorded } from "./harness.mjs";

const actions = {
  "returns-the-note": (title) => addNote(title),
  "returns-null": (title) => addNote(title) && null,
  "returns-ok": (title) => ({ ok: true, errors: { title: undefined }, at: new Date(0), note: addNote(title) }),
  redirects: (title) => redirect(`/notes/${addNote(title).id}`),
  register: (title) => addNote(title) && redirect("/login"),
  "returns-errors": () => ({ errors: { title: "A title is required" } }),
  "returns-errors-with-400": () => data({ errors: { title: "A title is required" } }, { status: 400 }),
  "returns-only-a-message": () => ({ message: "That title is taken" }),
  "returns-not-ok": () => ({ ok: false }),
  throws: () => addNote(""),
  "throws-404": () => Promise.reject(data("No such note", { status: 404 })),
  "session-expired": () => Promise.reject(redirect("/login?redirectTo=/notes")),
  search: () => [...notes],
};
async function action({ request }) {
  const form = await request.formData();
  return actions[form.get("intent")](form.get("title"));
}

// What the Vite plugin would build, without the pages that no case renders.
const routes = {
  root: { id: "root", path: "", module: { default() {} } },
  notes: { id: "notes", parentId: "root", path: "notes", module: { default() {}, action } },
};
const entry = { module: { default() {}, handleError() {} } };
const handle = createRequestHandler({ routes, entry, assets: { routes: {} }, future: {}, ssr: true, prerender: [], routeDiscovery: {} }, "production");
const server = http.createServer(async (incoming, outgoing) => {
  const { method, headers, url } = incoming;
  const reply = await handle(new Request(`http://${headers.host}${url}`, { method, headers, body: await buffer(incoming) }));
  outgoing.writeHead(reply.status, Object.fromEntries(reply.headers)).end(Buffer.from(await reply.arrayBuffer()));
});
const origin = await recorded(await listen(server));

for (const intent of Object.keys(actions)) {
  const body = new URLSearchParams({ intent, title: intent });
  await noteCase(intent, intent === "search" ? 0 : 1, () => fetch(`${origin}/notes.data`, { method: "POST", body }));
}
process.exit();
