// Filters the matrix and the details, shows them a page at a time, and joins the two for the keyboard.
"use strict";

const PAGE = 200;

/** @param {string} id @returns {HTMLElement | null} */
const byId = (id) => document.getElementById(id);

/** A filter's value; one that the page leaves out selects everything. @param {string} id @returns {string} */
const chosen = (id) => byId(id)?.value ?? "";

/** @param {Element} element @param {boolean} shown */
function show(element, shown) {
  if (element.hidden === shown) element.hidden = !shown;
}

/** The details that a cell links to. @param {HTMLTableCellElement} cell @returns {HTMLElement | null} */
const detailsOf = (cell) => byId(cell.firstElementChild?.hash?.slice(1) ?? "");

/** Shows the first `limit` tests that pass the filters. @param {number} limit */
function filter(limit) {
  const table = document.querySelector("#matrix table");
  const verdicts = new Set(new FormData(byId("filters")).getAll("verdict"));
  const words = chosen("search").toLowerCase().split(/\s+/);
  const tag = chosen("tag");
  const columns = [...table.tHead.rows[0].cells].map((heading, index) => {
    const shown = index === 0 || ["backend", "arch"].every((key) => [heading.dataset[key], ""].includes(chosen(key)));
    show(heading, shown);
    return shown;
  });
  const rows = [...table.tBodies[0].rows];
  let matches = 0;
  for (const row of rows) {
    const cells = [...row.cells];
    const wanted = cells.map((cell, index) => columns[index] && verdicts.has(cell.dataset.verdict));
    const text = `${cells[0].textContent} ${cells[0].title}`.toLowerCase();
    const matching = wanted.includes(true)
      && words.every((word) => text.includes(word))
      && (tag === "" || row.dataset.tags.split("\n").includes(tag));
    matches += matching ? 1 : 0;
    const shown = matching && matches <= limit;
    show(row, shown);
    cells.forEach((cell, index) => {
      if (shown) show(cell, columns[index]);
      const details = detailsOf(cell);
      if (details) show(details, shown && wanted[index]);
    });
  }
  const page = matches > limit ? `, the first ${limit} shown` : "";
  byId("shown").value = `${matches} of ${rows.length} tests${page}`;
  show(byId("more"), matches > limit);
}

/** @param {string} hash */
function openDetails(hash) {
  const details = byId(hash.slice(1));
  if (!(details instanceof HTMLDetailsElement)) return;
  details.hidden = false;
  details.open = true;
  details.scrollIntoView();
  details.firstElementChild.focus();
}

/** The link that an arrow key moves to. @param {HTMLTableCellElement} cell @param {string} key */
function neighbour(cell, key) {
  const step = ["ArrowUp", "ArrowLeft"].includes(key) ? "previousElementSibling" : "nextElementSibling";
  const vertical = ["ArrowUp", "ArrowDown"].includes(key);
  for (let next = (vertical ? cell.parentElement : cell)[step]; next; next = next[step]) {
    const link = (vertical ? next.cells[cell.cellIndex] : next).querySelector("a");
    if (link && !next.hidden) return link;
  }
  return null;
}

/** `/` searches, arrows move in the matrix, and Escape goes from details back to their cell. @param {KeyboardEvent} event */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input[type=search], select")) return;
  const [cell, details] = ["#matrix td", "details"].map((selector) => event.target.closest(selector));
  let next = null;
  if (event.key === "/") {
    next = byId("search");
  } else if (cell && event.key.startsWith("Arrow")) {
    next = neighbour(cell, event.key);
  } else if (details && event.key === "Escape") {
    details.open = false;
    next = document.querySelector(`#matrix a[href="#${details.id}"]`);
  }
  if (next) {
    event.preventDefault();
    next.focus();
  }
}

function start() {
  if (!byId("filters")) return;
  let limit = PAGE;
  byId("filters").addEventListener("input", () => filter(limit = PAGE));
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("more").addEventListener("click", () => filter(limit *= 2));
  // A second click on the same cell changes no hash.
  byId("matrix").addEventListener("click", (event) => setTimeout(openDetails, 0, event.target.hash ?? ""));
  addEventListener("hashchange", () => openDetails(location.hash));
  document.addEventListener("keydown", onKey);
  filter(limit);
  document.documentElement.classList.add("ready");
  openDetails(location.hash);
}

document.documentElement.classList.add("scripted");
document.addEventListener("DOMContentLoaded", start);
