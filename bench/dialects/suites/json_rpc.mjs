import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";
import { JSONRPCClient, JSONRPCServer, createJSONRPCRequest } from "json-rpc-2.0";
import { WebSocket, WebSocketServer } from "ws";
import { addNote, listen, noteCase, notes, recorded } from "./harness.mjs";

const rpc = new JSONRPCServer({ errorListener() {} });
rpc.addMethod("notes.add", ({ title }) => addNote(title));
rpc.addMethod("notes.remove", ({ title }) => notes.delete(title));
rpc.addMethod("notes.touch", ({ title }) => void addNote(title));
rpc.addMethod("notes.list", () => [...notes]);

const server = http.createServer(async (request, reply) => {
  const response = await rpc.receive(await json(request));
  reply.writeHead(response ? 200 : 204, { "content-type": "application/json" }).end(JSON.stringify(response));
});
new WebSocketServer({ server }).on("connection", (peer) =>
  peer.on("message", async (text) => peer.send(JSON.stringify(await rpc.receiveJSON(text.toString())))),
);
const origin = await recorded(await listen(server));

const post = (call) => fetch(`${origin}/rpc`, { method: "POST", body: JSON.stringify(call), headers: { "content-type": "application/json" } });
const overHttp = new JSONRPCClient(async (call) => overHttp.receive(await (await post(call)).json()));
const socket = new WebSocket(origin.replace("http", "ws"));
await once(socket, "open");
const overSocket = new JSONRPCClient((call) => socket.send(JSON.stringify(call)));
socket.on("message", (text) => overSocket.receive(JSON.parse(text)));

for (const [via, client] of Object.entries({ http: overHttp, socket: overSocket })) {
  const call = (method, title = via) => () => client.request(method, { title });
  const batch = (...titles) => () => client.requestAdvanced(titles.map((title, at) => createJSONRPCRequest(90 + at, "notes.add", { title: via + title })));
  await noteCase(`${via}-add`, 1, call("notes.add"));
  await noteCase(`${via}-duplicate`, 1, call("notes.add"));
  await noteCase(`${via}-list`, 0, call("notes.list"));
  await noteCase(`${via}-remove`, 1, call("notes.remove"));
  await noteCase(`${via}-remove-already-gone`, 1, call("notes.remove"));
  await noteCase(`${via}-null-result`, 1, call("notes.touch"));
  await noteCase(`${via}-unknown-method`, 1, call("notes.rename"));
  await noteCase(`${via}-batch`, 2, batch("1", "2"));
  await noteCase(`${via}-batch-one-fails`, 2, batch("2", "3"));
}
await noteCase("notification-fails", 1, () => post({ jsonrpc: "2.0", method: "notes.add", params: {} }));
process.exit();
