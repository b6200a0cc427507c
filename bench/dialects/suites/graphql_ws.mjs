import http from "node:http";
import { createClient } from "graphql-ws";
import { useServer } from "graphql-ws/use/ws";
import { createSchema } from "graphql-yoga";
import { WebSocket, WebSocketServer } from "ws";
import { operations, resolvers, typeDefs } from "./graphql_schema.mjs";
import { listen, noteCase, recorded } from "./harness.mjs";

const server = http.createServer();
useServer({ schema: createSchema({ typeDefs, resolvers }) }, new WebSocketServer({ server }));
const url = (await recorded(await listen(server))).replace("http", "ws");
const client = createClient({ url, webSocketImpl: WebSocket, lazyCloseTimeout: 60_000 });

for (const [name, rows, query] of operations) {
  await noteCase(name, rows, () => new Promise((complete, error) => client.subscribe({ query }, { next() {}, complete, error })));
}
process.exit();
