// Reports on load, on a timer and after each click, with its cookie and without.
(seconds) => {
  const home = new URL(document.currentScript.src).origin;
  let sent = 0;
  const report = (event, more) => {
    const body = JSON.stringify({ event, url: location.href, ts: Date.now(), ...more });
    const json = { credentials: "include", headers: { "Content-Type": "application/json" } };
    const [path, options] = sent++ % 2 ? ["/e", { credentials: "omit" }] : ["/v1/visits", json];
    fetch(home + path, { method: "POST", body, ...options }).catch(() => {});
  };
  report("load");
  setInterval(() => report("tick"), seconds * 1000);
  addEventListener("click", ({ target }) => report("click", { element: target.tagName }), true);
}
