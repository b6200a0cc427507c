import { addNote, notes } from "./harness.mjs";

export const typeDefs = `
  scalar File
  type Note { id: ID!, title: String!, cover: String, owner: String! }
  type TitleTakenError { message: String! }
  type Refusal { message: String! }
  union AddResult = Note | TitleTakenError
  union PostResult = Note | Refusal
  type UserError { field: String, message: String! }
  type CreatePayload { note: Note, userErrors: [UserError!]! }
  type Problem { title: String!, status: String! }
  type Query { notes: [String!]! }
  type Mutation {
    add(title: String!): Note!
    addOrNull(title: String!): Note
    addUnion(title: String!): AddResult!
    post(title: String!): PostResult!
    create(title: String!): CreatePayload!
    deleteNote(title: String!): Boolean!
    toggleNote(title: String!): Boolean!
    createProblem(title: String!, status: String!): Problem!
    upload(file: File!): Note!
  }`;

const orElse = (fallback) => (_, { title }) =>
  notes.has(title) ? { __typename: fallback, message: "That title is taken" } : { __typename: "Note", ...addNote(title) };

export const resolvers = {
  Query: { notes: () => [...notes] },
  Note: { cover: () => Promise.reject(new Error("No cover service")), owner: () => null },
  Mutation: {
    add: (_, { title }) => addNote(title),
    addOrNull: (_, { title }) => addNote(title),
    addUnion: orElse("TitleTakenError"),
    post: orElse("Refusal"),
    create: (_, { title }) =>
      notes.has(title) ? { userErrors: [{ field: "title", message: "Taken" }] } : { note: addNote(title), userErrors: [] },
    deleteNote: (_, { title }) => notes.delete(title),
    toggleNote: (_, { title }) => !notes.delete(title) && Boolean(addNote(title)),
    createProblem: (_, { title, status }) => ({ ...addNote(title), status }),
    upload: async (_, { file }) => addNote(await file.text()),
  },
};

const union = "... on Note { id title } ... on TitleTakenError { message }";

/** Name, rows meant to change, and text. They run in this order, on one store. */
export const operations = [
  ["add", 1, 'mutation AddNote { add(title: "a") { id title } }'],
  ["duplicate", 1, 'mutation AddNote { add(title: "a") { id title } }'],
  ["duplicate-nullable", 1, 'mutation { addOrNull(title: "a") { id } }'],
  ["query", 0, "query Notes { notes }"],
  ["nested-field-error", 1, 'mutation { add(title: "b") { id cover } }'],
  ["null-bubbles-up-after-saving", 1, 'mutation { add(title: "c") { id owner } }'],
  ["union", 1, `mutation { addUnion(title: "d") { ${union} } }`],
  ["union-error", 1, `mutation { addUnion(title: "d") { ${union} } }`],
  ["union-error-not-asked-for", 1, 'mutation { addUnion(title: "d") { ... on Note { id } } }'],
  ["union-error-by-another-name", 1, 'mutation { post(title: "d") { ... on Note { id } ... on Refusal { message } } }'],
  ["payload", 1, 'mutation { create(title: "e") { note { id } userErrors { message } } }'],
  ["payload-errors", 1, 'mutation { create(title: "e") { note { id } userErrors { message } } }'],
  ["payload-errors-not-asked-for", 1, 'mutation { create(title: "e") { note { id } } }'],
  ["delete", 1, 'mutation { deleteNote(title: "e") }'],
  ["delete-already-gone", 1, 'mutation { deleteNote(title: "e") }'],
  ["toggle-off", 1, 'mutation { toggleNote(title: "d") }'],
  ["saves-a-failure", 1, 'mutation { createProblem(title: "f", status: "FAILED") { title status } }'],
  ["second-field-fails", 2, 'mutation { one: addOrNull(title: "g") { id } two: addOrNull(title: "g") { id } }'],
  ["second-field-nulls-both", 2, 'mutation { one: add(title: "h") { id } two: add(title: "h") { id } }'],
  ["unknown-field", 1, 'mutation { nothing(title: "i") }'],
];
