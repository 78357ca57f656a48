"use strict";

const PAPER_WIDTH = 670; // In pixels: within the margins of A4, which is narrower than letter paper.
const sections = [...document.querySelectorAll("section")];
const controls = [...document.querySelectorAll(".controls :is(select, input)")];
const listings = [...document.querySelectorAll(".listing")];
const searches = { ...history.state?.searches }; // By the listing's position: the words and the label.

// Only when it is first needed, and in a shadow root, so that its style is its own.
function showModel(panel) {
  const listing = panel.querySelector(".listing");
  if (!listing || listing.shadowRoot) return;
  const parts = [document.querySelector("#rules-style"), panel.querySelector("template")];
  const root = listing.attachShadow({ mode: "open" });
  root.append(...parts.map((part) => part.content.cloneNode(true)));
  const position = listings.indexOf(listing);
  const search = enableSearch(root, (query, label) => {
    searches[position] = [query, label];
    if (query || label) goToRules(root);
    remember();
  });
  if (searches[position]) search(...searches[position]);
}

function update(section) {
  const choosers = [...section.querySelectorAll("select[data-key]")];
  for (const panel of section.querySelectorAll(".panel")) {
    const isChosen = choosers.every((chooser) => panel.dataset[chooser.dataset.key] === chooser.value);
    panel.classList.toggle("unchosen", !isChosen);
    if (isChosen) showModel(panel);
  }
  section.classList.toggle("no-spreads", section.querySelector(".spreads")?.checked === false);
  section.classList.toggle("prints-all", section.querySelector(".print-all")?.checked === true);
}

// A browser would put the menus back without telling the script, so the page keeps its choices itself.
function remember() {
  const choices = controls.map((control) => control[settingOf(control)]);
  history.replaceState({ choices, searches }, "");
}

function recall() {
  const choices = history.state?.choices ?? [];
  for (const [position, control] of controls.entries()) {
    if (position < choices.length) control[settingOf(control)] = choices[position];
    // The file may have been written anew, without that choice.
    if (control.selectedIndex < 0) control.selectedIndex = 0;
  }
  sections.forEach(update);
}

function settingOf(control) {
  return control.type === "checkbox" ? "checked" : "value";
}

// A copy of the table for paper, with only these columns.
function pieceOf(table, columns) {
  const piece = table.cloneNode(true);
  piece.className = "piece";
  for (const row of piece.rows) row.replaceChildren(...columns.map((column) => row.cells[column]));
  for (const button of piece.querySelectorAll("button")) button.replaceWith(button.textContent);
  for (const cell of piece.querySelectorAll("td.name")) {
    cell.replaceChildren(Object.assign(document.createElement("div"), { textContent: cell.textContent }));
  }
  return piece;
}

// Paper does not scroll, so columns that do not fit go into further pieces, each with the rows' names.
function piecesOf(table) {
  const columns = [...table.rows[0].cells].map((cell) => cell.cellIndex);
  const whole = document.body.appendChild(pieceOf(table, columns));
  whole.classList.add("measured");
  const widths = [...whole.rows[0].cells].map((cell) => cell.offsetWidth);
  whole.remove();

  const names = columns.slice(0, Math.min(table.querySelectorAll("th.name").length, 2));
  const groups = [[...names]];
  for (const column of columns.slice(names.length)) {
    const width = groups.at(-1).reduce((sum, taken) => sum + widths[taken], widths[column]);
    if (width > PAPER_WIDTH && groups.at(-1).length > names.length) groups.push([...names]);
    groups.at(-1).push(column);
  }
  return groups.map((group) => pieceOf(table, group));
}

function beforePrint() {
  afterPrint();
  for (const table of document.querySelectorAll(".sortable")) table.after(...piecesOf(table));
  for (const details of document.querySelectorAll("details:not([open])")) {
    details.classList.add("opened");
    details.open = true;
  }
  document.querySelectorAll(".prints-all .panel").forEach(showModel);
}

function afterPrint() {
  for (const piece of document.querySelectorAll(".piece")) piece.remove();
  for (const details of document.querySelectorAll(".opened")) {
    details.classList.remove("opened");
    details.open = false;
  }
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

for (const control of controls) {
  control.addEventListener("input", () => {
    update(control.closest("section"));
    remember();
  });
}
recall();
addEventListener("pageshow", recall);
addEventListener("hashchange", remember); // A jump within the page leaves the choices as they are.
addEventListener("beforeprint", beforePrint);
addEventListener("afterprint", afterPrint);
for (const button of document.querySelectorAll(".sortable th button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}
