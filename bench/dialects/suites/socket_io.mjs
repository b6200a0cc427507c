import http from "node:http";
import { Server } from "socket.io";
import { io } from "socket.io-client";
import { addNote, listen, noteCase, notes, recorded } from "./harness.mjs";

const server = http.createServer();
new Server(server).of(/.*/).on("connection", (peer) => {
  const on = (event, refuse, accept) =>
    peer.on(event, ({ title }, ack) => (notes.has(title) ? ack(...refuse) : ack(...accept(addNote(title)))));
  on("note:add", [{ status: "error", message: "Taken" }], (note) => [{ status: "ok", note }]);
  on("note:create", [{ error: "Taken" }], (note) => [note]);
  on("note:save", [new Error("Taken")], (note) => [null, note]);
  on("note:post", ["That title is taken"], () => []);
  peer.on("note:list", (_, ack) => ack([...notes]));
});
const origin = await recorded(await listen(server));

const socket = io(`${origin}/notes`, { transports: ["websocket"] });
for (const event of ["add", "create", "save", "post"]) {
  await noteCase(event, 1, () => socket.emitWithAck(`note:${event}`, { title: event }));
  await noteCase(`${event}-duplicate`, 1, () => socket.emitWithAck(`note:${event}`, { title: event }));
}
await noteCase("list", 0, () => socket.emitWithAck("note:list", {}));
await noteCase("with-attachment", 1, () => socket.emitWithAck("note:add", { title: "file", bytes: Buffer.from("x") }));

const polling = io(`${origin}/polled`, { transports: ["polling"], forceNew: true });
await noteCase("polling-list", 0, () => polling.emitWithAck("note:list", {}));
await noteCase("polling-duplicate", 1, () => polling.emitWithAck("note:add", { title: "add" }));
process.exit();
