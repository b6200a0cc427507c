import { readFileSync, readdirSync } from "node:fs";
import http from "node:http";
import { FileStore } from "@tus/file-store";
import { Server } from "@tus/server";
import { Upload } from "tus-js-client";
import { casesOn, listen, recorded } from "./harness.mjs";

const directory = process.env.SCRATCH;
const content = Buffer.from("twenty bytes of text");
const tus = new Server({ path: "/files", datastore: new FileStore({ directory }), maxSize: 100 });
const endpoint = `${await recorded(await listen(http.createServer((...pair) => tus.handle(...pair))))}/files`;
const fileCase = casesOn(() => readdirSync(directory).filter((name) => readFileSync(`${directory}/${name}`).equals(content)));

const upload = (options, bytes = content) => () =>
  new Promise((onSuccess, onError) => new Upload(bytes, { endpoint, retryDelays: null, onSuccess, onError, ...options }).start());
let requests = 0;
const dropThird = () => (++requests === 3 ? Promise.reject(new Error("offline")) : undefined);

await fileCase("whole", 1, upload({}));
await fileCase("in-chunks", 1, upload({ chunkSize: 8 }));
await fileCase("with-creation", 1, upload({ uploadDataDuringCreation: true }));
await fileCase("deferred-length", 1, upload({ chunkSize: 8, uploadLengthDeferred: true }));
await fileCase("abandoned", 1, upload({ chunkSize: 8, onBeforeRequest: dropThird }));
await fileCase("too-large", 1, upload({}, Buffer.alloc(200, "x")));
process.exit();
