// Records what passes between a real client and a real server, and prints one JSON line for each case.
// A case's truth is how many rows of the server's own store changed, never what the wire said.
import { spawn } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { setTimeout as pause } from "node:timers/promises";
import { WebSocket, WebSocketServer } from "ws";

console.log = console.error; // Standard output is for the cases.

let exchanges = [];
let frames = [];
const children = [];
process.on("exit", () => children.forEach((child) => child.kill()));

export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

export async function freePort() {
  const server = net.createServer();
  const port = await listen(server);
  await once(server.close(), "close");
  return port;
}

/** Starts a server in another language, and waits until its port is open. */
export async function start(port, command, args, env = {}) {
  const child = spawn(command, args, { env: { ...process.env, ...env }, stdio: ["ignore", 2, 2] });
  children.push(child);
  while (child.exitCode === null) {
    const socket = net.connect(port, "127.0.0.1");
    if (await once(socket, "connect").catch(() => null)) return socket.destroy();
    await pause(100);
  }
  throw new Error(`${command} ended before it listened`);
}

const bytesOf = async (stream) => Buffer.concat(await stream.toArray());

/** The origin of a recording proxy in front of the port. */
export async function recorded(port) {
  const proxy = http.createServer(async (incoming, outgoing) => {
    const { method, url, headers } = incoming;
    const body = await bytesOf(incoming);
    delete headers["accept-encoding"];
    const [answer] = await once(http.request({ host: "127.0.0.1", port, method, path: url, headers }).end(body), "response");
    const answered = await bytesOf(answer);
    exchanges.push({
      request: { method, url: `http://${headers.host}${url}`, headers, body: body.toString("base64") },
      reply: { status: answer.statusCode, headers: answer.headers, body: answered.toString("base64") },
    });
    outgoing.writeHead(answer.statusCode, answer.headers).end(answered);
  });
  new WebSocketServer({ server: proxy }).on("connection", (client, { url }) => {
    const server = new WebSocket(`ws://127.0.0.1:${port}${url}`, client.protocol || undefined);
    const opened = once(server, "open");
    const relay = (from, to, sent) =>
      from.on("message", async (data, binary) => {
        if (!binary) frames.push({ sent, text: data.toString() });
        await opened;
        to.send(data, { binary });
      });
    relay(client, server, true);
    relay(server, client, false);
  });
  return `http://127.0.0.1:${await listen(proxy)}`;
}

/** `rows` reads the store. A case gives the number of rows that it means to change: 0 for a read. */
export function casesOn(rows) {
  return async (name, intended, action) => {
    const before = [...(await rows())];
    [exchanges, frames] = [[], []];
    await Promise.resolve().then(action).catch((error) => console.error(`${name}: ${error?.message}`));
    const traffic = { exchanges: [...exchanges], frames: [...frames] };
    const after = [...(await rows())];
    const missing = (these, those) => these.filter((row) => !those.includes(row)).length;
    const changed = Math.max(missing(before, after), missing(after, before));
    if (changed > intended) throw new Error(`${name} changed ${changed} rows, not ${intended}`);
    const truth = !intended ? "no-write" : !changed ? "did-not-land" : changed < intended ? "partly" : "landed";
    await new Promise((written) => process.stdout.write(`${JSON.stringify({ name, truth, ...traffic })}\n`, written));
  };
}

/** A store of unique titles, for the servers that run in this process. */
export const notes = new Set();
export function addNote(title) {
  if (!title) throw new Error("A title is required");
  if (notes.has(title)) throw new Error("That title is taken");
  notes.add(title);
  return { id: notes.size, title };
}
export const noteCase = casesOn(() => notes);

/** fetch as a browser does it, with cookies kept across redirects. */
export function browserFetch() {
  const jar = new Map();
  return async function send(url, options = {}) {
    const cookie = [...jar].map((pair) => pair.join("=")).join("; ");
    const reply = await fetch(url, { ...options, redirect: "manual", headers: { ...options.headers, cookie } });
    for (const line of reply.headers.getSetCookie()) jar.set(...line.match(/^([^=]+)=([^;]*)/).slice(1));
    if (![301, 302, 303].includes(reply.status)) return reply;
    return send(new URL(reply.headers.get("location"), url), { headers: options.headers });
  };
}
