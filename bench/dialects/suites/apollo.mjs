import { createHash } from "node:crypto";
import { ApolloClient, HttpLink, InMemoryCache, gql } from "@apollo/client";
import { BatchHttpLink } from "@apollo/client/link/batch-http";
import { PersistedQueryLink } from "@apollo/client/link/persisted-queries";
import { ApolloServer } from "@apollo/server";
import { startStandaloneServer } from "@apollo/server/standalone";
import { operations, resolvers, typeDefs } from "./graphql_schema.mjs";
import { noteCase, recorded } from "./harness.mjs";

const server = new ApolloServer({ typeDefs, resolvers, allowBatchedHttpRequests: true, includeStacktraceInErrorResponses: false });
const { url } = await startStandaloneServer(server, { listen: { host: "127.0.0.1", port: 0 } });
const uri = `${await recorded(new URL(url).port)}/graphql`;

function sender(link) {
  const client = new ApolloClient({ link, cache: new InMemoryCache() });
  const options = { fetchPolicy: "no-cache", errorPolicy: "all" };
  return (text, variables) =>
    text.startsWith("query") ? client.query({ query: gql(text), ...options }) : client.mutate({ mutation: gql(text), variables, ...options });
}

const plain = sender(new HttpLink({ uri }));
for (const [name, rows, text] of operations) await noteCase(name, rows, () => plain(text));

const add = "mutation Add($title: String!) { add(title: $title) { id } }";
const sha256 = (text) => createHash("sha256").update(text).digest("hex");
const persisted = sender(new PersistedQueryLink({ sha256 }).concat(new HttpLink({ uri })));
await noteCase("persisted-first-use", 1, () => persisted(add, { title: "p" }));
await noteCase("persisted", 1, () => persisted(add, { title: "q" }));
await noteCase("persisted-duplicate", 1, () => persisted(add, { title: "q" }));
await noteCase("persisted-query-first-use", 0, () => persisted("query GetNotes { notes }"));
await noteCase("persisted-query", 0, () => persisted("query GetNotes { notes }"));

const batched = sender(new BatchHttpLink({ uri }));
await noteCase("batch", 2, () => Promise.all([batched(add, { title: "r" }), batched(add, { title: "s" })]));
await noteCase("batch-one-fails", 2, () => Promise.all([batched(add, { title: "t" }), batched(add, { title: "s" })]));
await noteCase("batch-query-and-failure", 1, () => Promise.all([batched("query { notes }"), batched(add, { title: "s" })]));
process.exit();
