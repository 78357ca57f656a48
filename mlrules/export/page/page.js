// A report calls into this before its lines have run, so the top level holds only functions.

function tokensOf(text) {
  // A word such as "PG-13", "41.4" or "refund*", a comparison, or any other sign but those that only set words apart.
  const pattern = /[\p{L}\p{M}\p{N}]+(?:[-.][\p{L}\p{M}\p{N}]+)*\*?|[<>!]=|[^\s"“”,:;_()[\]]/gu;
  return [...text.matchAll(pattern)].map((match) => ({
    word: match[0].normalize("NFKC").toLowerCase(),
    start: match.index,
    end: match.index + match[0].length,
  }));
}

function wordsOf(text) {
  return tokensOf(text).map((token) => token.word);
}

// A * stands for any ending, in the search as in a rule: "refunds" finds the rule on "refund*", which it would fit.
function isSameWord(one, other) {
  const takesIn = (prefix, word) => prefix.length > 1 && prefix.endsWith("*") && word.startsWith(prefix.slice(0, -1));
  return one === other || takesIn(one, other) || takesIn(other, one);
}

// Where the words stand in a row.
function placesOf(phrase, tokens) {
  const places = [];
  for (let first = 0; phrase.length && first + phrase.length <= tokens.length; first += 1) {
    if (phrase.every((word, offset) => isSameWord(word, tokens[first + offset].word))) {
      places.push({ start: tokens[first].start, end: tokens[first + phrase.length - 1].end });
    }
  }
  return places;
}

// What must all be found. Words in quotes stay together, and so do the two sides of a comparison.
function phrasesOf(query) {
  const parts = query.match(/["“][^"”]*["”]?|[^\s<>!=]*(?:\s*(?:[<>!]?=|[<>])\s*[^\s<>!=]*)+|\S+/g) ?? [];
  return parts.map(wordsOf).filter((phrase) => phrase.length);
}

function mark(element, text, places) {
  const parts = [];
  let done = 0;
  for (const { start, end } of [...places].sort((a, b) => a.start - b.start)) {
    if (end <= done) continue;
    const hit = document.createElement("mark");
    hit.textContent = text.slice(Math.max(start, done), end);
    parts.push(text.slice(done, start), hit);
    done = end;
  }
  if (parts.length || element.childElementCount) element.replaceChildren(...parts, text.slice(done));
}

function readRow(element) {
  const textElement = element.querySelector(".text");
  return {
    element,
    textElement,
    text: textElement.textContent,
    tokens: tokensOf(textElement.textContent),
    number: element.querySelector(".number").textContent,
    depth: Number(element.dataset.depth),
    labels: element.dataset.labels?.split(" "), // Their positions in the menu, where a section mixes labels.
    remarks: element.querySelector(".note").textContent.split("; "),
  };
}

// Gives a function that tells where in a row the query is found, or null if it is not.
function searchFor(query) {
  const number = query.match(/^(?:rule\s*|#)(\d+)$/i)?.[1];
  const phrases = phrasesOf(query);
  const whole = wordsOf(query).join(" ");
  return (row, card) => {
    if (number) return row.number === number ? [] : null;
    const places = phrases.map((phrase) => placesOf(phrase, row.tokens));
    if (places.every((found) => found.length)) return places.flat();
    // A label's name, or a remark such as "by hand", counts only in full.
    return card.name === whole || row.remarks.includes(whole) ? [] : null;
  };
}

// Hides the rows that are not found, except the branches of a tree that lead to one. Returns those that are found.
function filterRows(card, find) {
  const found = [];
  let depthBelow = 0;
  for (const row of [...card.rows].reverse()) {
    const places = find(row);
    const isShown = places !== null || row.depth < depthBelow;
    if (isShown) depthBelow = row.depth;
    if (places) found.push(row);
    row.element.hidden = !isShown;
    mark(row.textElement, row.text, places ?? []);
  }
  return found;
}

// A rule stands under each of its labels, but counts once. A tree has only lines.
function summary(found, all, query, label) {
  const hasRules = all.some((row) => row.number);
  const size = (rows) => (hasRules ? new Set(rows.map((row) => row.number).filter(Boolean)).size : rows.length);
  const scope = (label ? ` for ${label}` : "") + (query ? ` with “${query}”` : "");
  const hint = query && !found.length ? " Whole words are matched; end one with * for any ending." : "";
  return `Showing ${size(found)} of ${size(all)} ${hasRules ? "rules" : "lines"}${scope}.${hint}`;
}

// `root` holds the parts of rules.html: it is the page, or a shadow root in a report.
// `onChange` hears of what the reader asks for. Returns a function that asks in their place.
function enableSearch(root, onChange = () => {}) {
  const finder = root.querySelector("#finder");
  const [input, chooser, status, clear] = finder.querySelectorAll("input, select, [role=status], button");
  const cards = [...root.querySelectorAll("#rules section")].map((element) => ({
    element,
    label: element.dataset.label,
    name: wordsOf(element.dataset.label ?? "").join(" "),
    rows: [...element.querySelectorAll("li")].map(readRow),
  }));
  const allRows = cards.flatMap((card) => card.rows);

  function update() {
    const [query, label] = [input.value.trim(), chooser.value];
    const [find, position] = [searchFor(query), String(chooser.selectedIndex - 1)];
    const isFiltered = Boolean(query || label);
    const found = cards.flatMap((card) => {
      const isChosen = !label || card.label === label;
      const concernsLabel = (row) => isChosen || (card.label === undefined && (row.labels?.includes(position) ?? true));
      const rows = filterRows(card, (row) => (concernsLabel(row) ? find(row, card) : null));
      card.element.hidden = !rows.length && !(isChosen && (!query || card.name === wordsOf(query).join(" ")));
      return rows;
    });
    status.textContent = isFiltered ? summary(found, allRows, query, label) : "";
    clear.hidden = !isFiltered;
    finder.classList.toggle("filtered", isFiltered);
    return isFiltered;
  }

  function show(query, label) {
    input.value = query;
    chooser.value = label;
    if (chooser.selectedIndex < 0) chooser.value = "";
    return update();
  }

  function showAll() {
    show("", "");
    onChange("", "");
    input.focus({ preventScroll: true });
  }

  finder.addEventListener("input", () => {
    update();
    onChange(input.value, chooser.value);
  });
  finder.addEventListener("keydown", (event) => event.key === "Escape" && showAll());
  clear.addEventListener("click", showAll);
  finder.hidden = false;
  return show;
}

function goToRules(root) {
  const [finder, rules] = root.querySelectorAll("#finder, #rules");
  scrollBy(0, rules.getBoundingClientRect().top - finder.offsetHeight);
}

// The search is kept in the address, so that Back, a reload and a copied link all show what the box says.
function enablePage() {
  const finder = document.querySelector("#finder");
  const show = enableSearch(document, (query, label) => {
    const state = new URLSearchParams(Object.entries({ label, search: query }).filter(([, value]) => value));
    if (query || label) goToRules(document);
    // A new search is one step for Back, however many keys it takes.
    history[location.hash ? "replaceState" : "pushState"](null, "", `#${state}`);
  });

  function followAddress() {
    const state = new URLSearchParams(location.hash.slice(1));
    if (show(state.get("search") ?? "", state.get("label") ?? "")) goToRules(document);
  }

  addEventListener("hashchange", followAddress);
  addEventListener("pageshow", followAddress);
  // A link to the address that is open already changes nothing, and so must be followed by hand.
  document.querySelector("#labels")?.addEventListener("click", (event) => {
    if (event.target.href === location.href) followAddress();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || finder.contains(event.target) || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    finder.querySelector("input").focus({ preventScroll: true });
  });
  foldLabels();
}

function foldLabels() {
  const nFirst = 12;
  const rows = [...document.querySelectorAll("#labels tbody tr")];
  const button = document.querySelector("#more");
  if (rows.length <= nFirst) return;
  let isFolded = false;
  function toggle() {
    isFolded = !isFolded;
    for (const row of rows.slice(nFirst)) row.classList.toggle("folded", isFolded);
    button.textContent = isFolded ? `List all ${rows.length} labels` : `List only the first ${nFirst}`;
    button.setAttribute("aria-expanded", !isFolded);
  }
  button.addEventListener("click", toggle);
  button.hidden = false;
  toggle();
}
