"use strict";
// Nothing here builds markup from text: cards are templates, and rows are only moved.
const FIRST_ROWS = 100;
const find = (selector) => document.querySelector(selector);
const dialog = find("dialog");

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-card]");
  if (opener) {
    find("#card").replaceChildren(find(`#card-${opener.dataset.card}`).content.cloneNode(true));
    if (!dialog.open) dialog.showModal();
    find("#close").focus();
    dialog.scrollTop = 0;
  } else if (target === dialog || target.id === "close") {
    dialog.close();
  }
});

function setUpTable(table) {
  const rows = [...table.tBodies[0].rows];
  const heads = [...table.tHead.rows[0].cells];
  const filters = [...document.querySelectorAll(".controls select")];
  const collator = new Intl.Collator("en", { numeric: true });
  let limit = FIRST_ROWS;

  function show() {
    const words = find("#search").value.toLowerCase().split(/\s+/);
    const chosen = filters.filter((filter) => filter.value);
    const matches = rows.filter((row) => {
      const text = row.cells[0].textContent.toLowerCase();
      return (
        words.every((word) => text.includes(word)) &&
        chosen.every(({ name, value }) => row.dataset[name].split(", ").includes(value))
      );
    });
    table.tBodies[0].replaceChildren(...matches.slice(0, limit));
    const [matching, all] = [matches, rows].map(({ length }) => length.toLocaleString("en"));
    find("#shown").value = `${matching} of ${all}`;
    find("#more").hidden = matches.length <= limit;
    find("#more").textContent = `Show all ${matching}`;
  }

  function sortBy(head) {
    const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    heads.forEach((other) => other.removeAttribute("aria-sort"));
    head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const text = (cell) => cell.dataset.key ?? cell.textContent;
    rows.sort((...pair) => {
      const [a, b] = pair.map((row) => row.cells[head.cellIndex]);
      const numeric = "number" in a.dataset;
      return sign * (numeric ? a.dataset.number - b.dataset.number : collator.compare(text(a), text(b)));
    });
    show();
  }

  heads.forEach((head) => head.addEventListener("click", () => sortBy(head)));
  find(".controls").addEventListener("input", show);
  find("#more").addEventListener("click", () => {
    const firstNew = limit;
    limit = Infinity;
    show();
    // The button is gone now, and the keyboard's focus would go with it.
    table.tBodies[0].rows[firstNew].querySelector("button").focus();
  });
  find("#skip").addEventListener("click", () => find("#search").focus());
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("input, select");
    if (event.key === "/" && !isTyping && !dialog.open && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      find("#search").focus();
    }
  });
  // After Back or Forward the browser restores the controls late, and sends no `input` event.
  window.addEventListener("pageshow", () => setTimeout(show));
  show();
}

if (find("#fleet")) setUpTable(find("#fleet"));
