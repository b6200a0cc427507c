// Calls a module's default export with each view. Answers go to a file, so the check is free to print.
import { createReadStream, openSync, writeSync } from "node:fs";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [modulePath, viewsPath, answersPath] = process.argv.slice(2);
const answers = openSync(answersPath, "w");
const answer = (value) => writeSync(answers, JSON.stringify(value) + "\n");

let check;
try {
  check = (await import(pathToFileURL(modulePath))).default;
  if (typeof check !== "function") throw "its default export is not a function";
} catch (error) {
  answer({ error: String(error) || "it threw" });
  process.exit(0);
}
answer({});

for await (const view of createInterface({ input: createReadStream(viewsPath) })) {
  try {
    answer({ result: await check(JSON.parse(view)) });
  } catch (error) {
    answer({ error: `it threw ${String(error)}` });
  }
}
// A timer or socket that the check left open must not hold up the gate.
process.exit(0);
