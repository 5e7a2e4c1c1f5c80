"use strict";

const pageSize = 500;
const firstDeviceColumn = 2;
const form = document.getElementById("filters");
const more = document.getElementById("more");
const rows = [...document.querySelectorAll("#table tbody tr")].map((element) => ({
  element,
  text: [element.cells[0].textContent, element.cells[0].title, element.cells[1].textContent]
    .join("\n")
    .toLowerCase(),
  states: [...element.cells].slice(firstDeviceColumn).map((cell) => cell.className),
}));
let limit = pageSize;

function matches(row, { search, status, device, from, to }) {
  const states = device === "" ? row.states : [row.states[device]];
  return (
    states.some((state) => (status === "" ? state !== "none" || device === "" : state === status)) &&
    (from === "" || row.element.dataset.from === from) &&
    (to === "" || row.element.dataset.to === to) &&
    row.text.includes(search.trim().toLowerCase())
  );
}

function show(count) {
  limit = count;
  const wanted = Object.fromEntries(new FormData(form));
  let found = 0;
  for (const row of rows) row.element.hidden = !matches(row, wanted) || ++found > limit;
  const first = found > limit ? `first ${limit} of ` : "";
  form.elements.shown.textContent = `${first}${found} matching, ${rows.length} in all`;
  more.hidden = found <= limit;
}

function openTarget() {
  const target = document.getElementById(location.hash.slice(1));
  if (target instanceof HTMLDetailsElement) target.open = true;
}

form.addEventListener("input", () => show(pageSize));
form.addEventListener("reset", () => setTimeout(() => show(pageSize)));
form.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", () => show(limit * 4));
addEventListener("hashchange", openTarget);
for (const link of document.querySelectorAll(".matrix a")) {
  link.addEventListener("click", () => {
    form.reset();
    form.elements.device.value = link.closest(".device").dataset.device;
    form.elements.from.value = link.dataset.from;
    form.elements.to.value = link.dataset.to;
    show(pageSize);
  });
}
form.hidden = false;
show(pageSize);
openTarget();
