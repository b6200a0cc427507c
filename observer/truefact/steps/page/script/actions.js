// The two things done on request: readying a target for `act`, and a probe.

// Scrolls the target into view, and gives it if it can be used there.
function reach(selector, needsPointer) {
  const element = findOne(selector);
  if (!element || !isVisible(element) || isDisabled(element)) return null;
  const hit = hitAt(...middleOf(element));
  if (!hit || !holds(element, hit)) element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  return needsPointer && coverOf(element) ? null : element;
}

// Gives true when the value is set, and false when the text is still to be typed over the selection.
function readyToFill(element, text) {
  const field = fieldBehind(element) ?? element;
  field.focus();
  if (/^(date|time|month|week|datetime-local|color|range)$/.test(field.type)) {
    if (!field.readOnly) setValue(field, () => (field.value = text));
    return true;
  }
  if (field.select) field.select();
  else getSelection().selectAllChildren(field);
  return !field.matches(":focus-within") && field.getRootNode().activeElement !== field;
}

function choose(element, wanted) {
  const field = fieldBehind(element);
  const chosen = [...(field?.options ?? [])].filter((each) => wanted.includes(each.value) || wanted.includes(folded(each.label)));
  if (chosen.length) setValue(field, () => [...field.options].forEach((each) => (each.selected = chosen.includes(each))));
}

function setValue(field, set) {
  set();
  for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
}

function isChecked(element) {
  return fieldBehind(element)?.checked ?? element.getAttribute("aria-checked") === "true";
}

// Null when it cannot be asked from here: a service worker could answer in the server's place.
// Another origin is asked from here only for the sake of the headers, and then as CORS allows.
async function probe(url, headers, limit, timeoutMs) {
  const mode = new URL(url).origin === origin ? "same-origin" : "cors";
  if ((mode === "cors" && !Object.keys(headers).length) || navigator.serviceWorker?.controller) return null;
  const get = (redirect) => fetch(url, { mode, headers, cache: "no-store", redirect, signal: AbortSignal.timeout(timeoutMs) });
  let reply;
  try {
    reply = await get("manual");
  } catch (error) {
    return error.name === "TimeoutError" ? { problem: "it did not answer" } : null;
  }
  try {
    // The headers could follow a redirect to somebody else.
    if (reply.type === "opaqueredirect" && mode === "cors") return { problem: "it redirects" };
    if (reply.type === "opaqueredirect") reply = await get("follow");
    let body = "";
    for (const reader = reply.body?.pipeThrough(new TextDecoderStream()).getReader(); reader; ) {
      const { done, value } = await reader.read();
      if (done) break;
      if ((body += value).length > limit) await reader.cancel();
    }
    return { status: reply.status, body: body.slice(0, limit), cut: body.length > limit, redirectedTo: reply.redirected ? reply.url : "" };
  } catch {
    return { problem: reply.type === "opaqueredirect" ? "it redirects to another origin" : "its reply broke off" };
  }
}

globalThis.truefact = {
  document, read, takeHosts, reach, readyToFill, choose, isChecked, probe,
  adoptRoot: (root) => void closedRoots.set(root.host, root),
};
