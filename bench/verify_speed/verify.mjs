// The peer: parse each line, write it in canonical form, hash it, and compare the hash and the link.
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";

function canonical(value) {
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  return `{${Object.keys(value).sort().map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`).join(",")}}`;
}

let [head, number] = ["", 0];
for await (const line of createInterface({ input: createReadStream(process.argv[2]), crlfDelay: Infinity })) {
  number++;
  const { hash, sig, ...record } = JSON.parse(line);
  if (record.prevHash !== head || createHash("sha256").update(canonical(record)).digest("hex") !== hash) {
    console.log(`broken at line ${number}`);
    process.exit(1);
  }
  head = hash;
}
console.log(`head ${head}`);
