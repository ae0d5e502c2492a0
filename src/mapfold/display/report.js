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

// A chart becomes a picture by way of an SVG image that holds a copy of it and of the style sheet.
async function savePicture(chart) {
  const { width, height } = chart.getBoundingClientRect();
  const copy = chart.cloneNode(true);
  copy.querySelector("button").remove();
  const { font, color } = getComputedStyle(document.body);
  const rules = `${document.querySelector("style").textContent}
    section { display: flex; flex-direction: column; height: ${height}px; font: ${font}; color: ${color}; }
    .bars { overflow: visible; }`;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}"><style><![CDATA[${rules}]]></style>
    <foreignObject width="100%" height="100%">${new XMLSerializer().serializeToString(copy)}</foreignObject></svg>`;
  const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(svg.replace(/[\ufffe\uffff]/g, ""))}` });
  await image.decode();
  const canvas = Object.assign(document.createElement("canvas"), { width: 2 * width, height: 2 * height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  const download = `${chart.querySelector("h2").textContent}.png`;
  Object.assign(document.createElement("a"), { href: canvas.toDataURL(), download }).click();
}

for (const chart of document.querySelectorAll(".charts section")) {
  const button = Object.assign(document.createElement("button"), { textContent: "Save as PNG" });
  button.addEventListener("click", () => savePicture(chart));
  chart.append(button);
}
