// Runs before the page's own scripts: sends their calls to the API's origin, and loads the tracker.
({ page, api, tracker, usesToken }) => {
  if (location.origin !== page) return;
  addEventListener("DOMContentLoaded", () => {
    const tag = Object.assign(document.createElement("script"), { src: `${tracker}/t.js` });
    document.head.appendChild(tag).remove();
  });
  if (api === page) return;

  const moved = (url) => {
    const full = new URL(url, document.baseURI);
    return full.origin === page ? api + full.pathname + full.search : null;
  };
  // On its own domain the API gets no cookies, so they travel as a token and come back in a header.
  const token = (taken) =>
    usesToken && document.cookie
      ? [[taken ? "X-Session" : "Authorization", `Bearer jar.${btoa(document.cookie)}`]]
      : [];
  const keep = (header) => JSON.parse(header ?? "[]").forEach((cookie) => (document.cookie = cookie));

  const plainFetch = fetch;
  window.fetch = async (input, init) => {
    const url = moved(input instanceof Request ? input.url : input);
    if (!url) return plainFetch(input, init);
    const request = new Request(input, init);
    const { method, signal, cache, redirect, keepalive } = request;
    // A form's boundary is chosen anew, so its own headers are used when the body is passed on as it is.
    const headers = new Headers(input instanceof Request ? request.headers : init?.headers);
    const body = input instanceof Request && request.body ? await request.arrayBuffer() : init?.body;
    token(headers.has("Authorization")).forEach(([name, value]) => headers.set(name, value));
    const credentials = usesToken ? "omit" : "include";
    const reply = await plainFetch(url, { method, headers, body, signal, cache, redirect, keepalive, credentials });
    keep(reply.headers.get("X-Set-Session"));
    return reply;
  };

  const calls = new WeakMap();
  const { open, send, setRequestHeader } = XMLHttpRequest.prototype;
  Object.assign(XMLHttpRequest.prototype, {
    open(method, url, ...rest) {
      const to = moved(url);
      calls.set(this, to && { authorized: false });
      open.call(this, method, to ?? url, ...rest);
    },
    setRequestHeader(name, value) {
      if (calls.get(this) && /^authorization$/i.test(name)) calls.get(this).authorized = true;
      setRequestHeader.call(this, name, value);
    },
    send(body) {
      if (calls.get(this)) {
        this.withCredentials = !usesToken;
        token(calls.get(this).authorized).forEach((header) => setRequestHeader.apply(this, header));
        this.addEventListener("readystatechange", () => {
          if (this.readyState === this.HEADERS_RECEIVED) keep(this.getResponseHeader("X-Set-Session"));
        });
      }
      send.call(this, body);
    },
  });

  // Apps navigate to where a reply came from.
  for (const [{ prototype }, name] of [[Response, "url"], [XMLHttpRequest, "responseURL"]]) {
    const { get } = Object.getOwnPropertyDescriptor(prototype, name);
    Object.defineProperty(prototype, name, {
      get() {
        return get.call(this).replace(api, page);
      },
    });
  }
}
