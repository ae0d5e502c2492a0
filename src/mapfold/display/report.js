"use strict";
// Rows are searched as strings and become elements a batch at a time, so a long table filters as fast as a short one.
const BATCH = 100;
const rows = JSON.parse(document.getElementById("rows").textContent);
const filter = document.getElementById("filter");
const heading = document.getElementById("status");
const scroller = document.querySelector(".scroll");
const body = document.querySelector("tbody");
const kinds = Array.from(document.querySelectorAll("th"), (th) => th.className);
const allRows = heading.textContent;

const folded = (text) => text.normalize("NFC").toLowerCase();
const separated = (number) => number.toLocaleString("en-US");
// A number is found with or without its separators.
const searchable = (cell, at) => (kinds[at + 1] === "number" ? `${cell}\n${cell.replaceAll(",", "")}` : cell);

let prepared;
const haystacks = () => (prepared ??= rows.map((row) => folded(row.map(searchable).join("\n"))));
let matches = Array.from(rows.keys());

function showMore() {
  for (const index of matches.slice(body.rows.length, body.rows.length + BATCH)) {
    const row = body.insertRow();
    [separated(index + 1), ...rows[index]].forEach((text, at) => {
      Object.assign(row.insertCell(), { className: kinds[at], textContent: text });
    });
  }
}

function applyFilter() {
  const needle = folded(filter.value);
  matches = Array.from(rows.keys()).filter((index) => haystacks()[index].includes(needle));
  heading.textContent = needle ? `${separated(matches.length)} of ${allRows}` : allRows;
  body.replaceChildren();
  scroller.scrollTop = 0;
  showMore();
}

scroller.addEventListener("scroll", () => {
  if (scroller.scrollTop + 2 * scroller.clientHeight > scroller.scrollHeight) showMore();
});
filter.addEventListener("focus", () => setTimeout(haystacks)); // ready before the first key
filter.addEventListener("input", applyFilter);
filter.hidden = rows.length === 0;
