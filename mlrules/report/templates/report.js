"use strict";

// Only when they are first chosen, and in a shadow root, so that their style is their own.
function showRules(panel) {
  const listing = panel.querySelector(".listing");
  if (listing.shadowRoot) return;
  const parts = [document.querySelector("#rules-style"), panel.querySelector("template")];
  listing.attachShadow({ mode: "open" }).append(...parts.map((part) => part.content.cloneNode(true)));
  enableSearch(listing.shadowRoot);
}

function update(section) {
  const choosers = [...section.querySelectorAll("select[data-key]")];
  let visible;
  for (const panel of section.querySelectorAll(".panel")) {
    panel.hidden = !choosers.every((chooser) => panel.dataset[chooser.dataset.key] === chooser.value);
    if (!panel.hidden) visible = panel;
  }
  section.classList.toggle("no-spreads", section.querySelector(".spreads")?.checked === false);
  section.querySelector(".absent")?.toggleAttribute("hidden", Boolean(visible));
  if (visible?.querySelector(".listing")) showRules(visible);
}

function sortBy(header) {
  const body = header.closest("table").tBodies[0];
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of header.parentElement.children) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const text = (row) => row.cells[header.cellIndex].textContent;
  const value = (row) => parseFloat(text(row).replace("<", ""));
  const number = (row) => (Number.isNaN(value(row)) ? Infinity : sign * value(row));
  const order = header.classList.contains("name") ? (a, b) => sign * text(a).localeCompare(text(b)) : (a, b) => number(a) - number(b) || 0;
  body.append(...[...body.rows].sort(order));
}

for (const section of document.querySelectorAll("section")) {
  section.addEventListener("input", () => update(section));
  update(section);
}
for (const button of document.querySelectorAll(".sortable th button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}
