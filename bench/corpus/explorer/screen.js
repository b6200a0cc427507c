// Lists what a user could click or fill in one frame, without changing the page. screen.py says what it means.
({ token, search }) => {
  const CONTROLS = "a, button, summary, input:is([type=submit], [type=button], [type=image]), "
    + "[role=button], [role=menuitem], [role=tab], [role=columnheader], th[aria-sort]";
  const FIELDS = "textarea, select, [contenteditable=true], input:not([type=hidden], [type=submit], "
    + "[type=button], [type=image], [type=reset], [type=file], [type=range], [type=color])";
  const DIALOGS = "dialog[open], [role=dialog], [role=alertdialog], [aria-modal=true], .modal";

  // A custom element may have a `matches` of its own.
  const is = (node, selector) => Element.prototype.matches.call(node, selector);
  const within = (root) => [...root.querySelectorAll("*")]
    .flatMap((node) => (node.shadowRoot ? [node, ...within(node.shadowRoot)] : [node]));
  const parent = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host;
  const ancestors = (node) => (node ? [node, ...ancestors(parent(node))] : []);
  const shown = (node) => {
    const box = node.getBoundingClientRect();
    return box.width > 3 && box.height > 3 && box.right > 0 && box.left < innerWidth
      && node.checkVisibility({ visibilityProperty: true });
  };
  const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim().slice(0, 60);
  const attributes = (node, ...names) => names.map((name) => node?.getAttribute(name) ?? "").join(" ");
  const valueOf = (field) => field.value ?? (field.querySelector("[class*=placeholder]") ? "" : field.innerText.trim());

  const all = within(document);
  const visible = all.filter((node) => is(node, CONTROLS) && shown(node));
  const dialog = all.findLast((node) => is(node, DIALOGS) && shown(node)
    && visible.some((control) => ancestors(control).includes(node)));
  const reachable = (node) => !dialog || ancestors(node).includes(dialog) || node.closest("[role=menu]");
  const controls = visible.filter(reachable).slice(0, 400);
  const fields = all.filter((node) => is(node, FIELDS) && shown(node) && reachable(node)
    && !node.disabled && !node.readOnly).slice(0, 200);

  const labelOf = (field) => tidy(field.labels?.[0]?.innerText || field.getAttribute("aria-label")
    || field.getAttribute("placeholder"));
  const hintsOf = (field) => `${labelOf(field)} ${attributes(field, "name", "id", "placeholder", "inputmode")}`;
  const searches = (field) => is(field, "input:is([type=text], [type=search], :not([type]))")
    && (field.type === "search" || Boolean(field.closest("[role=search]")) || new RegExp(search, "i").test(hintsOf(field)));
  const submits = (control) => Boolean(control.form) && ["submit", "image"].includes(control.type);

  // A button with no <form> takes the fields of the nearest element around it that has any.
  const entries = fields.filter((field) => !searches(field));
  const around = new Map(entries.map((field) => [field, new Set(ancestors(field))]));
  const submitted = new Set(controls.filter(submits).map((control) => control.form));
  const fieldsOf = (control) => {
    const form = control.form ?? control.closest("form");
    if (form) return entries.filter((field) => field.form === form || around.get(field).has(form));
    const free = entries.filter((field) => !submitted.has(field.form));
    const box = ancestors(control).find((node) => free.some((field) => around.get(field).has(node)));
    return free.filter((field) => around.get(field).has(box));
  };

  // A record's row is the nearest list item or table row around its token, or else the nearest box with a button.
  const holders = token ? all.filter((node) => !is(node, "script, style, textarea, option") && shown(node)
    && [...node.childNodes].some((child) => child.nodeType === 3 && child.data.toLowerCase().includes(token))) : [];
  const rows = holders.filter((node) => !node.closest("[role=alert], [role=status]")).map((node) =>
    node.closest("tr, [role=row], li") ?? ancestors(node).slice(0, 6).find((box) => box.querySelectorAll(CONTROLS).length > 1) ?? node)
    .filter((row) => row.querySelectorAll(CONTROLS).length < 25);

  const address = (control) => (is(control, "a[href]") && !/^(#[^/!]*$|javascript:)/.test(control.getAttribute("href"))
    ? String(control.href) : "");
  const describe = (control) => ({
    label: tidy(control.innerText || (is(control, "input") && control.value) || control.getAttribute("aria-label") || control.title),
    hints: `${attributes(control, "aria-label", "title", "name", "id", "data-action", "data-testid")} `
      + `${attributes(control.querySelector("i, svg, img, span"), "alt", "data-icon")} `
      + [control, ...control.querySelectorAll("i, svg, span")].flatMap((node) => [...node.classList]).filter((name) => !name.includes(":")).join(" "),
    href: address(control),
  });

  // The browser fires this event when it refuses to send a form.
  if (!("explorerRefusals" in window)) document.addEventListener("invalid", () => window.explorerRefusals++, true);
  window.explorerRefusals = 0;

  const elements = [...controls, ...fields, ...rows];
  const headings = [document.title, ...all.filter((node) => is(node, "h1, h2")).map((node) => node.innerText)];
  return { elements, description: {
    links: all.filter((node) => address(node)).slice(0, 600).map(describe),
    controls: controls.map((control, index) => ({
      ...describe(control), index,
      enabled: !is(control, ":disabled, [aria-disabled=true]"),
      submits: submits(control),
      action: control.form?.getAttribute("method")?.toLowerCase() === "post"
        ? new URL(control.form.getAttribute("action") ?? "", location).href : "",
      fields: address(control) ? [] : fieldsOf(control).map((field) => elements.indexOf(field)),
      sorts: Boolean(control.closest("thead th, [role=columnheader]")),
      unfolds: is(control, "summary, [aria-haspopup], [role=tab], [data-toggle], [data-bs-toggle]"),
      in_row: rows.some((row) => row.contains(control)),
      in_popup: Boolean(dialog || control.closest("[role=menu], .dropdown-menu")),
    })),
    fields: fields.map((field) => ({
      index: elements.indexOf(field),
      type: field.isContentEditable ? (is(field, "[class*=cm-], [data-language]") ? "code" : "textarea") : field.type,
      name: field.name || labelOf(field) || field.type || "editor",
      hints: hintsOf(field),
      value: is(field, "[type=checkbox], [type=radio]") ? (field.checked ? "on" : "") : valueOf(field),
      required: Boolean(field.required) || field.getAttribute("aria-required") === "true" || labelOf(field).includes("*"),
      longest: field.maxLength > 0 ? field.maxLength : 1000,
      options: [...(field.options ?? [])].filter((option) => option.value && !option.disabled).slice(0, 5).map((option) => option.value),
      searches: searches(field),
    })),
    rows: rows.map((row) => elements.indexOf(row)),
    headings: headings.join(" ").toLowerCase(),
  } };
}
