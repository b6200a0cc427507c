// Logs every non-GET response with its body.
import fs from "node:fs";
import puppeteer from "puppeteer-core";

const [port, path] = process.argv.slice(2);
const log = fs.openSync(path, "a");
const browser = await puppeteer.connect({ browserURL: `http://127.0.0.1:${port}`, defaultViewport: null });

function listen(page) {
  page?.on("response", async (response) => {
    const method = response.request().method();
    if (method === "GET") return;
    const body = await response.text().catch(() => null);
    fs.writeSync(log, JSON.stringify({ method, url: response.url(), status: response.status(), body }) + "\n");
  });
}

(await browser.pages()).forEach(listen);
browser.on("targetcreated", async (target) => listen(await target.page()));
console.error("watching");
