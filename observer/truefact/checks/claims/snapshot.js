// A live page as HTML that needs no style sheet: what is out of sight is marked `hidden`.
// It only reads. Open shadow roots and same-origin frames are written in place; passwords never are.
(() => {
  const LIMIT = 20e6, MAX_DEPTH = 290, FLAT_FROM = 32;
  const FORMATTING = new Set(["font", "b", "i", "u", "em", "strong", "big", "small", "tt", "code"]);
  const SKIPPED = new Set(["script", "style", "link", "noscript", "template"]);
  const VOID = new Set(["area", "base", "br", "col", "embed", "hr", "img", "input", "meta", "source", "track", "wbr"]);
  const KEPT = /^(id|class|href|src|role|type|name|for|alt|title|lang|open|action|method|content|placeholder|autocomplete|inputmode|disabled|colspan|rowspan|aria-\w+|data-sitekey|data-size)$/;
  const COPIED = ["color", "background-color", "font-size", "text-decoration-line", "text-indent", "clip", "clip-path"];
  const ESCAPES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
  const escape = (text) => text.replace(/[&<>"]/g, (character) => ESCAPES[character]);
  const out = [];
  let size = 0;
  const write = (text) => {
    if ((size += text.length) > LIMIT) throw new RangeError("large");
    out.push(text);
  };

  function outOfSight(element, style) {
    if (style.display === "none" || style.visibility !== "visible" || style.contentVisibility === "hidden") return true;
    if (Number(style.opacity) < 0.05 && style.animationName === "none") return true;
    if (style.display === "contents" || !element.getClientRects().length) return false;
    const box = element.getBoundingClientRect(), view = element.ownerDocument.defaultView;
    const placed = style.position !== "static" || style.transform !== "none" || parseFloat(style.marginLeft) < 0;
    if (placed && box.width && (box.right + view.scrollX <= 0 && style.direction === "ltr" || parseFloat(style.top) <= -500)) return true;
    const root = element === element.ownerDocument.body || !element.parentElement;
    const clipped = style.overflowX !== "visible" && style.display !== "inline";
    return !root && (box.width <= 1 || box.height <= 1) && (clipped || /^matrix\(0,/.test(style.transform) && !box.width);
  }

  function styleText(style, parent) {
    const declarations = [`display:${style.display}`];
    for (const name of COPIED) {
      const value = style.getPropertyValue(name);
      if (value !== parent?.getPropertyValue(name) && value !== "rgba(0, 0, 0, 0)" || name === "color" && value === "rgba(0, 0, 0, 0)") declarations.push(`${name}:${value}`);
    }
    if (style.backgroundImage !== "none") declarations.push("background-image:url()");
    if (style.position !== "static") declarations.push(`position:${style.position}`);
    return declarations.join(";");
  }

  function childrenOf(element) {
    if (element.localName === "slot" && element.assignedNodes().length) return element.assignedNodes();
    return (element.shadowRoot || element).childNodes;
  }

  // Old pages never close their <font> tags. Such an element is written around its own text only.
  function onlyStylesText(element, style) {
    const unpainted = style.backgroundColor === "rgba(0, 0, 0, 0)" && style.backgroundImage === "none";
    const inFlow = style.display === "inline" && style.position === "static";
    return unpainted && inFlow && !style.textDecorationLine.includes("line-through") && !outOfSight(element, style);
  }

  function visit(node, parentStyle, depth) {
    if (node.nodeType === Node.TEXT_NODE) return write(escape(node.data));
    if (node.nodeType === Node.COMMENT_NODE) return write(`<!--${escape(node.data)}-->`);
    if (node.nodeType !== Node.ELEMENT_NODE) return;
    // A form's fields shadow its properties, so ask the prototype.
    const tag = Reflect.get(Element.prototype, "localName", node);
    if (SKIPPED.has(tag) || !/^[a-z][\w-]*$/.test(tag)) return;
    if (depth > MAX_DEPTH) throw new RangeError("deep");
    const style = getComputedStyle(node);
    if (depth >= FLAT_FROM && FORMATTING.has(tag) && onlyStylesText(node, style)) {
      for (const child of node.childNodes) {
        if (child.nodeType !== Node.TEXT_NODE) visit(child, parentStyle, depth);
        else write(`<${tag} style="${escape(styleText(style, parentStyle))}">${escape(child.data)}</${tag}>`);
      }
      return;
    }
    write(`<${tag}`);
    for (const { name, value } of Reflect.get(Element.prototype, "attributes", node)) {
      if (KEPT.test(name)) write(` ${name}="${escape(value.slice(0, 2000))}"`);
    }
    if (tag === "input" && !["password", "hidden"].includes(node.type)) write(` value="${escape(node.value)}"`);
    if (tag === "option" && node.selected) write(" selected");
    write(`${outOfSight(node, style) ? " hidden" : ""} style="${escape(styleText(style, parentStyle))}">`);
    if (VOID.has(tag)) return;
    if (tag === "textarea") write(escape(node.value));
    else if (tag !== "svg" && tag !== "iframe") for (const child of childrenOf(node)) visit(child, style, depth + 1);
    write(`</${tag}>`);
    const framed = tag === "iframe" && !outOfSight(node, style) && node.contentDocument?.body;
    if (framed) {
      write("<section>");
      for (const child of framed.childNodes) visit(child, null, depth + 1);
      write("</section>");
    }
  }

  const status = performance.getEntriesByType("navigation")[0]?.responseStatus || 0;
  const page = { url: location.href, type: document.contentType, status, html: "", refused: "" };
  try {
    visit(document.documentElement, null, 0);
    return { ...page, html: "<!doctype html>" + out.join("").toWellFormed() };
  } catch (error) {
    if (error instanceof RangeError) return { ...page, refused: error.message };
    throw error;
  }
})()
