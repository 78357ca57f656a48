// `root` holds rules.html: it is the page, or a shadow root in a report.
function enableSearch(root) {
  const input = root.querySelector("#finder input");
  const counter = root.querySelector("#finder [role=status]");
  const buttons = [...root.querySelectorAll("#labels button")];
  const fold = (text) => text.normalize("NFKC").toLowerCase();
  const cards = [...root.querySelectorAll("section")].map((element) => ({
    element,
    label: element.dataset.label,
    title: fold(element.querySelector("h2").textContent),
    rows: [...element.querySelectorAll("li")].map((row) => ({
      element: row,
      number: row.querySelector(".number").textContent,
      depth: Number(row.dataset.depth),
      text: fold(row.querySelector(".text").textContent),
    })),
  }));
  let chosenLabel = null;

  // Hides the rows that do not fit, except the branches of a tree that lead to one. Returns how many fit.
  function filterRows(card, fits) {
    let nFitting = 0;
    let depthBelow = 0;
    for (const row of [...card.rows].reverse()) {
      const isFitting = fits(row);
      const isShown = isFitting || row.depth < depthBelow;
      if (isShown) depthBelow = row.depth;
      if (isFitting) nFitting += 1;
      row.element.hidden = !isShown;
    }
    return nFitting;
  }

  function update() {
    const query = fold(input.value).trim();
    const number = query.match(/^rule\s*(\d+)$/)?.[1];
    const words = query.split(/\s+/).filter(Boolean);
    const hasWords = (text) => words.every((word) => text.includes(word));
    let nLines = 0;
    for (const card of cards) {
      const concernsLabel = (text) => {
        if (chosenLabel === null) return true;
        if (card.label !== undefined) return card.label === chosenLabel;
        return text.includes(fold(chosenLabel));
      };
      const nFitting = filterRows(card, (row) => {
        const text = `${card.title} ${row.text}`;
        return concernsLabel(text) && (number ? row.number === number : hasWords(text));
      });
      card.element.hidden = nFitting === 0 && !(concernsLabel(card.title) && hasWords(card.title));
      nLines += nFitting;
    }
    for (const button of buttons) button.setAttribute("aria-pressed", button.textContent === chosenLabel);
    const scope = chosenLabel === null ? "" : ` for ${chosenLabel}`;
    counter.textContent = query || scope ? `${nLines} found${scope}` : "";
  }

  input.addEventListener("input", update);
  for (const button of buttons) {
    button.addEventListener("click", () => {
      chosenLabel = chosenLabel === button.textContent ? null : button.textContent;
      update();
    });
  }
  // Without scripts, as in a mail program's preview, the page shows everything and no controls.
  for (const element of root.querySelectorAll(".scripted")) element.hidden = false;
  update();
}
