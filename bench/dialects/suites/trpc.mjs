import { createTRPCClient, createWSClient, httpBatchLink, httpBatchStreamLink, httpLink, wsLink } from "@trpc/client";
import { TRPCError, initTRPC } from "@trpc/server";
import { createHTTPServer } from "@trpc/server/adapters/standalone";
import { applyWSSHandler } from "@trpc/server/adapters/ws";
import superjson from "superjson";
import { WebSocket, WebSocketServer } from "ws";
import { addNote, listen, noteCase, notes, recorded } from "./harness.mjs";

for (const transformer of [undefined, superjson]) {
  const t = initTRPC.create({ transformer, isDev: false });
  const titled = t.procedure.input((title) => title);
  const router = t.router({
    add: titled.mutation(({ input }) => {
      if (notes.has(input)) throw new TRPCError({ code: "CONFLICT", message: "That title is taken" });
      return { ...addNote(input), createdAt: new Date(0) };
    }),
    save: titled.mutation(({ input }) => (notes.has(input) ? { success: false, error: "Taken" } : void addNote(input))),
  });
  const server = createHTTPServer({ router, basePath: "/api/trpc/" });
  applyWSSHandler({ wss: new WebSocketServer({ server }), router });
  const url = `${await recorded(await listen(server))}/api/trpc`;
  const links = {
    single: httpLink({ url, transformer }),
    batch: httpBatchLink({ url, transformer }),
    stream: httpBatchStreamLink({ url, transformer }),
    socket: wsLink({ client: createWSClient({ url: url.replace("http", "ws"), WebSocket }), transformer }),
  };
  for (const [kind, link] of Object.entries(links)) {
    const client = createTRPCClient({ links: [link] });
    const via = transformer ? `${kind}-superjson` : kind;
    await noteCase(`${via}-add`, 1, () => client.add.mutate(via));
    await noteCase(`${via}-duplicate`, 1, () => client.add.mutate(via));
    await noteCase(`${via}-returns-nothing`, 1, () => client.save.mutate(`${via} 2`));
    await noteCase(`${via}-returns-failure`, 1, () => client.save.mutate(via));
    await noteCase(`${via}-one-of-two`, 2, () => Promise.allSettled([client.add.mutate(via), client.add.mutate(`${via} 3`)]));
  }
}
process.exit();
