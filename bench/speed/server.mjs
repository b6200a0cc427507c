// The site under load. GET /ended gives the time at which each numbered write's reply ended.
import http from "node:http";

const ended = {};
const listing = JSON.stringify({ items: Array.from({ length: 20 }, (_, id) => ({ id, name: `item ${id}` })) });
const server = http.createServer((request, response) => {
  request.resume().on("end", () => {
    const [, route, number] = request.url.split("/");
    response.setHeader("Content-Type", route ? "application/json" : "text/html");
    if (route === "timed") ended[number] = (performance.timeOrigin + performance.now()) / 1000;
    if (request.method !== "GET") response.end(JSON.stringify({ id: Number(number), saved: true }));
    else if (route === "large") response.end(JSON.stringify(String(Math.random()).padEnd(1e6, "x")));
    else response.end(route === "ended" ? JSON.stringify(ended) : route ? listing : "<title>bench</title>");
  });
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
