import http from "node:http";
import { create, createFileRegistry } from "@bufbuild/protobuf";
import { FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError, createClient } from "@connectrpc/connect";
import { connectNodeAdapter } from "@connectrpc/connect-node";
import { createConnectTransport, createGrpcWebTransport } from "@connectrpc/connect-web";
import { addNote, listen, noteCase, notes, recorded } from "./harness.mjs";

const method = (name, serverStreaming = false) => ({ name, inputType: ".notes.Note", outputType: ".notes.Note", serverStreaming });
const file = create(FileDescriptorProtoSchema, {
  name: "notes.proto",
  package: "notes",
  syntax: "proto3",
  messageType: [{ name: "Note", field: [{ name: "title", jsonName: "title", number: 1, type: 9, label: 1 }] }],
  service: [{ name: "Notes", method: [method("AddNote"), method("GetNote"), method("ImportNote", true)] }],
});
const service = createFileRegistry(file, () => undefined).getService("notes.Notes");

function add({ title }) {
  if (notes.has(title)) throw new ConnectError("That title is taken", Code.AlreadyExists);
  return { title: addNote(title).title };
}
async function* importNote(note) {
  yield { title: "working" };
  yield add(note);
}
const routes = (router) => router.service(service, { addNote: add, getNote: (note) => note, importNote });
const baseUrl = await recorded(await listen(http.createServer(connectNodeAdapter({ routes }))));

for (const [via, transport] of Object.entries({
  connect: createConnectTransport({ baseUrl }),
  "connect-binary": createConnectTransport({ baseUrl, useBinaryFormat: true }),
  "grpc-web": createGrpcWebTransport({ baseUrl }),
})) {
  const client = createClient(service, transport);
  const stream = async () => {
    for await (const _ of client.importNote({ title: `${via} streamed` }));
  };
  await noteCase(`${via}-add`, 1, () => client.addNote({ title: via }));
  await noteCase(`${via}-duplicate`, 1, () => client.addNote({ title: via }));
  await noteCase(`${via}-get`, 0, () => client.getNote({ title: via }));
  await noteCase(`${via}-stream`, 1, stream);
  await noteCase(`${via}-stream-fails-late`, 1, stream);
}
process.exit();
