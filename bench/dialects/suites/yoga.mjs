import http from "node:http";
import { createSchema, createYoga } from "graphql-yoga";
import { operations, resolvers, typeDefs } from "./graphql_schema.mjs";
import { listen, noteCase, recorded } from "./harness.mjs";

const yoga = createYoga({ schema: createSchema({ typeDefs, resolvers }), graphqlEndpoint: "/api", logging: false });
const url = `${await recorded(await listen(http.createServer(yoga)))}/api`;
const post = (body, headers) => fetch(url, { method: "POST", body, headers }).then((reply) => reply.text());
const json = (query, accept = "application/json") => post(JSON.stringify({ query }), { "content-type": "application/json", accept });

for (const [name, rows, text] of operations) await noteCase(name, rows, () => json(text));

function upload() {
  const form = new FormData();
  form.set("operations", JSON.stringify({ query: "mutation ($file: File!) { upload(file: $file) { id } }", variables: { file: null } }));
  form.set("map", '{"0":["variables.file"]}');
  form.set("0", new Blob(["uploaded"]), "note.txt");
  return post(form);
}
const add = (title) => `mutation { add(title: "${title}") { id } }`;
for (const [name, send] of Object.entries({
  upload,
  "event-stream": () => json(add("sse"), "text/event-stream"),
  "multipart-reply": () => json(add("mixed"), "multipart/mixed"),
  "bare-text": () => post(add("bare"), { "content-type": "application/graphql" }),
  form: () => post(new URLSearchParams({ query: add("form") })),
})) {
  await noteCase(name, 1, send);
  await noteCase(`${name}-duplicate`, 1, send);
}
process.exit();
