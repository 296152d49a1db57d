// Draws the report from the JSON in the page. Text from it only ever goes into text nodes and canvases.
"use strict";

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const rows = report.rows;
rows.forEach((row, index) => {
  row.index = index;
  row.searched = `${row.name} ${row.op} ${row.dtype} ${row.status}`.toLowerCase();
  for (const key of ["error", "cosine", "maxAbs", "maxRel", "ulp"]) row[key] = Number(row[key] ?? NaN);
});

let selected = rows.find((row) => row.marked) ?? rows.find((row) => row.status !== "ok") ?? rows[0];

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const wholeNumbers = new Intl.NumberFormat("en");
const whole = (value) => (Number.isNaN(value) ? "" : wholeNumbers.format(value));

function short(value) {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "" : "inf";
  const isPlain = value === 0 || (value >= 0.01 && value < 10000);
  return isPlain ? String(Number(value.toPrecision(3))) : value.toExponential(1);
}

function select(row) {
  selected = row;
  drawPlot();
  drawRows();
  drawDetail();
}

// Canvases

let palette;
function colour(name) {
  palette ??= getComputedStyle(document.documentElement);
  return palette.getPropertyValue(`--${name}`);
}

function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return { pen, width, height };
}

function label(pen, text, x, y, align, tone = "quiet") {
  pen.fillStyle = colour(tone);
  pen.textAlign = align;
  pen.fillText(text, x, y);
}

function showTips(canvas, textAt) {
  const tip = byId("tip");
  canvas.onmouseleave = () => (tip.hidden = true);
  canvas.onmousemove = (event) => {
    tip.textContent = textAt(event.offsetX, event.offsetY) ?? "";
    tip.hidden = !tip.textContent;
    tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${event.clientY + 16}px`;
  };
}

// The plot. Its scale is logarithmic, with a line of its own for 0 and one for what has no finite error.

const DECADES_SHOWN = 12;

function plotScales(width, height) {
  const decades = rows.filter((row) => row.error > 0 && row.error < Infinity).map((row) => Math.log10(row.error));
  const high = Math.ceil(decades.reduce((a, b) => Math.max(a, b), decades[0] ?? -3));
  const lowest = Math.floor(decades.reduce((a, b) => Math.min(a, b), high - 2));
  const low = Math.max(lowest, high - DECADES_SHOWN);
  const isOff = (row) => row.status !== "ok" && !Number.isFinite(row.error);
  const [left, right, ceiling, floor] = [52, width - 8, 30, height - 24];
  const hasOff = rows.some(isOff);
  const [top, bottom] = [ceiling + (hasOff ? 18 : 0), floor - 18];
  const ofDecade = (decade) => bottom - ((Math.max(decade, low) - low) / (high - low)) * (bottom - top);
  const lines = [["0", floor], ...(hasOff ? [["inf", ceiling]] : [])];
  for (let decade = high; decade >= low; decade -= Math.ceil((high - low) / 6)) {
    lines.push([decade === 0 ? "1" : `1e${decade}`, ofDecade(decade)]);
  }
  return {
    left, right, floor, lines,
    x: (row) => left + ((row.index + 0.5) / rows.length) * (right - left),
    y: (row) => (isOff(row) ? ceiling : row.error > 0 ? ofDecade(Math.log10(Math.min(row.error, 1e308))) : floor),
  };
}

function drawPlot() {
  const canvas = byId("plot");
  const { pen, width, height } = surface(canvas);
  const { left, right, floor, lines, x, y } = plotScales(width, height);
  for (const [text, at] of lines) {
    pen.fillStyle = colour("line");
    pen.fillRect(left, Math.round(at), right - left, 1);
    label(pen, text, left - 8, at, "right");
  }
  const step = Math.max(1, 10 ** Math.floor(Math.log10(rows.length / 2)));
  for (let number = step; number <= rows.length; number += step) {
    label(pen, whole(number), Math.min(x(rows[number - 1]), right - 12), floor + 16, "center");
  }
  const dot = (row, radius) => {
    pen.beginPath();
    pen.arc(x(row), y(row), radius, 0, 2 * Math.PI);
  };
  for (const [isOk, tone] of [[true, "plain"], [false, "bad"]]) {
    pen.fillStyle = colour(tone);
    for (const row of rows.filter((each) => (each.status === "ok") === isOk)) {
      dot(row, row.marked ? 5 : rows.length > 400 ? 1.5 : 3.5);
      pen.fill();
    }
  }
  markFaults(pen, x, floor, right);
  if (selected) {
    pen.strokeStyle = colour("text");
    dot(selected, 8);
    pen.stroke();
  }
  const nearest = (atX, atY) => {
    const distance = (row) => Math.hypot(x(row) - atX, (y(row) - atY) / 4);
    return rows.reduce((best, row) => (distance(row) < distance(best) ? row : best));
  };
  showTips(canvas, (...at) => {
    const row = nearest(...at);
    return `${row.name}  ${row.op}  ${short(row.error)}`;
  });
  canvas.onclick = (event) => reveal(nearest(event.offsetX, event.offsetY));
}

function markFaults(pen, x, floor, right) {
  pen.font = "600 12px system-ui, sans-serif";
  let free = 0; // where the last label ended
  for (const row of rows.filter((each) => each.marked)) {
    pen.fillStyle = colour("bad");
    pen.fillRect(x(row) - 0.5, 20, 1, floor - 20);
    const text = `${report.mark}: ${row.name}`;
    const length = pen.measureText(text).width;
    const start = Math.max(0, Math.min(x(row) - length / 2, right - length));
    if (start >= free) {
      label(pen, text, start, 11, "left", "bad");
      free = start + length + 12;
    }
  }
}

// The table. Only the rows in view exist, so its cost does not grow with the dump.

const ROW_HEIGHT = 26;
const SPARE_ROWS = 20;
const DRAWN_WHOLE = 300; // so that the browser's own search finds every row of a short table
const COLUMNS = [
  { key: "index", title: "#", width: 52, show: (index) => index + 1 },
  { key: "status", title: "result", width: 62 },
  { key: "error", title: "distance", width: 84, show: short },
  { key: "name", title: "tensor" },
  { key: "op", title: "operator", width: 104 },
  { key: "dtype", title: "type", width: 66 },
  { key: "shape", title: "shape", width: 104, sortBy: "count" },
  { key: "maxAbs", title: "max abs", width: 82, show: short },
  { key: "mismatches", title: "mismatches", width: 108, show: whole },
];
const scroller = byId("scroller");
let order = { column: COLUMNS[0], sign: 1 };
let listed = rows;

function buildHead() {
  // Names are never cut: the table scrolls sideways instead.
  const pen = document.createElement("canvas").getContext("2d");
  pen.font = `12px ${getComputedStyle(byId("table")).fontFamily}`;
  const longest = rows.map((row) => row.name).sort((a, b) => b.length - a.length).slice(0, 50);
  const nameWidth = Math.max(80, ...longest.map((name) => pen.measureText(name).width + 20));
  byId("table").style.minWidth = `${COLUMNS.reduce((sum, column) => sum + (column.width ?? nameWidth), 0)}px`;
  for (const column of COLUMNS) {
    column.cell = element("th", column.show && "number", element("button", "", column.title));
    if (column.width) column.cell.style.width = `${column.width}px`;
    column.cell.onclick = () => {
      const isLargestFirst = column.show && column.key !== "index";
      order = { column, sign: order.column === column ? -order.sign : isLargestFirst ? -1 : 1 };
      list();
    };
    byId("table").tHead.rows[0].append(column.cell);
  }
}

function list() {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  const failingOnly = byId("failing").checked;
  const key = order.column.sortBy ?? order.column.key;
  const collator = new Intl.Collator("en", { numeric: true });
  const rank = (value) => (Number.isNaN(value) ? -1 : Math.min(value, Number.MAX_VALUE));
  const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : rank(a) - rank(b));
  listed = rows
    .filter((row) => !(failingOnly && row.status === "ok") && words.every((word) => row.searched.includes(word)))
    .sort((a, b) => order.sign * compare(a[key], b[key]));
  for (const column of COLUMNS) column.cell.removeAttribute("aria-sort");
  order.column.cell.setAttribute("aria-sort", order.sign > 0 ? "ascending" : "descending");
  byId("shown").textContent = `${whole(listed.length)} of ${whole(rows.length)} tensors`;
  scroller.scrollTop = 0;
  drawRows();
}

function drawRows() {
  const spare = listed.length <= DRAWN_WHOLE ? DRAWN_WHOLE : SPARE_ROWS;
  const first = Math.max(0, Math.floor(scroller.scrollTop / ROW_HEIGHT) - spare);
  const inView = listed.slice(first, first + Math.ceil(scroller.clientHeight / ROW_HEIGHT) + 2 * spare);
  const gap = (count) => {
    const spacer = element("tr");
    spacer.style.height = `${count * ROW_HEIGHT}px`;
    return spacer;
  };
  const below = Math.max(0, listed.length - first - inView.length);
  byId("table").tBodies[0].replaceChildren(gap(first), ...inView.map(tableRow), gap(below));
}

function tableRow(row) {
  const cells = COLUMNS.map(({ key, show }) => {
    const cell = element("td", show ? "number" : key, show ? show(row[key]) : element("bdi", "", row[key]));
    if (!show) cell.title = row[key];
    return cell;
  });
  const line = element("tr", "", ...cells);
  line.dataset.status = row.status;
  line.setAttribute("aria-selected", row === selected);
  line.onclick = () => select(row);
  return line;
}

function reveal(row) {
  select(row);
  const top = listed.indexOf(row) * ROW_HEIGHT;
  const room = scroller.clientHeight - 3 * ROW_HEIGHT;
  if (top >= 0 && (top < scroller.scrollTop || top > scroller.scrollTop + room)) {
    scroller.scrollTop = ROW_HEIGHT * Math.round((top - room / 2) / ROW_HEIGHT);
    drawRows();
  }
}

// The selected tensor

function drawDetail() {
  const [row, detail] = [selected, byId("detail")];
  if (!row) return;
  const metrics = [
    ["cosine", Number.isNaN(row.cosine) ? "" : row.cosine.toFixed(6)],
    ["distance", short(row.error)],
    ["max abs", short(row.maxAbs)],
    ["max rel", short(row.maxRel)],
    ["max ULP", whole(row.ulp)],
  ].filter(([, value]) => value);
  detail.replaceChildren(
    element("h2", "", row.name),
    element("div", "quiet", [row.op, row.dtype, row.shape, row.format].filter(Boolean).join(" \u00b7 ")),
    row.reason ? element("p", "reason", row.reason) : element("p", "", `Passes (${row.tolerance}).`),
    ...(row.hints ?? []).map((hint) => element("p", "hint", `Hint: ${hint}`)),
    ...row.notes.map((note) => element("p", "hint", `Note: ${note}`)),
    element("div", "metrics", ...metrics.map(([name, value]) =>
      element("div", "", element("span", "quiet", name), element("b", "", value)))),
  );
  if (row.map) {
    const [map, histogram] = [element("canvas", "map"), element("canvas", "histogram")];
    detail.append(element("div", "figures",
      element("div", "", element("h3", "", "Where the mismatches lie"), map),
      element("div", "", element("h3", "", "Elements by absolute error"), histogram)));
    drawMap(map, row.map);
    drawHistogram(histogram, row.histogram);
  }
  if (row.worst?.length) {
    const line = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
    const head = line("th", ["index", "actual", report.golden, "byte offset"]);
    detail.append(element("h3", "", "Worst elements"));
    detail.append(element("table", "", head, ...row.worst.map((cells) => line("td", cells))));
  }
  if (row.passesAt) detail.append(element("p", "quiet", `It would pass with ${row.passesAt}`));
  if (row.file) detail.append(element("p", "quiet mono", row.file));
}

function drawMap(canvas, { matrix, cell, grid, shades }) {
  const { pen, width, height } = surface(canvas);
  const left = pen.measureText(whole(matrix[0] - 1)).width + 6;
  const [across, down] = [width - left, height - 18];
  const edgeX = (column) => Math.round(left + (column * across) / grid[1]);
  const edgeY = (line) => Math.round((line * down) / grid[0]);
  pen.fillStyle = colour("chosen");
  pen.fillRect(left, 0, across, down);
  pen.fillStyle = colour("bad");
  [...shades].forEach((shade, at) => {
    const [line, column] = [Math.floor(at / grid[1]), at % grid[1]];
    pen.globalAlpha = shade === "0" ? 0 : 0.35 + (0.65 * shade) / 9;
    pen.fillRect(edgeX(column), edgeY(line), edgeX(column + 1) - edgeX(column), edgeY(line + 1) - edgeY(line));
  });
  pen.globalAlpha = 1;
  label(pen, "0", left - 5, 6, "right");
  if (matrix[0] > 1) label(pen, whole(matrix[0] - 1), left - 5, down - 6, "right");
  label(pen, "0", left, down + 10, "left");
  label(pen, "last axis", left + across / 2, down + 10, "center");
  label(pen, whole(matrix[1] - 1), width, down + 10, "right");
  showTips(canvas, (x, y) => {
    const at = [Math.floor((y / down) * grid[0]), Math.floor(((x - left) / across) * grid[1])];
    if (at.some((index, axis) => index < 0 || index >= grid[axis])) return null;
    const [lines, columns] = at.map((index, axis) =>
      `${index * cell[axis]}:${Math.min((index + 1) * cell[axis], matrix[axis])}`);
    const share = Math.round((100 * shades[at[0] * grid[1] + at[1]]) / 9);
    return `rows ${lines}, columns ${columns}: ${share ? `up to ${share}% wrong` : "in tolerance"}`;
  });
}

function drawHistogram(canvas, { lowest, counts }) {
  const { pen, width, height } = surface(canvas);
  const used = counts.flatMap((count, bin) => (count ? [bin] : []));
  if (!used.length) return label(pen, "no finite errors", width / 2, height / 2, "center");
  const first = Math.max(0, Math.min(used[0], used.at(-1) - 3));
  const bars = counts.slice(first, Math.max(used.at(-1) + 1, first + 4));
  const [left, floor, tallest] = [16, height - 18, Math.max(...bars)];
  const pitch = (width - 2 * left) / bars.length;
  bars.forEach((count, bar) => {
    const size = count && Math.max(2, ((floor - 16) * count) / tallest);
    pen.fillStyle = colour("plain");
    pen.fillRect(left + bar * pitch + 1, floor - size, pitch - 2, size);
    const fits = pen.measureText(whole(count)).width < pitch;
    if (count && fits) label(pen, whole(count), left + (bar + 0.5) * pitch, floor - size - 7, "center");
  });
  pen.fillStyle = colour("line");
  pen.fillRect(left, floor, width - 2 * left, 1);
  const bound = (bar) => `1e${lowest + first + bar}`;
  for (let bar = 0; bar <= bars.length; bar += Math.ceil(36 / pitch)) {
    label(pen, bound(bar), left + bar * pitch, floor + 10, "center");
  }
  showTips(canvas, (x) => {
    const bar = Math.floor((x - left) / pitch);
    return bar in bars ? `${whole(bars[bar])} from ${bound(bar)} to ${bound(bar + 1)}` : null;
  });
}

// Start

byId("advice").textContent = report.advice;
byId("plot-title").textContent = report.plot;
for (const { title, items } of report.lists) {
  const heading = element("summary", "", `${title} (${whole(items.length)})`);
  const folded = element("details", "", heading, element("pre", "", items.join("\n")));
  folded.open = items.length <= 10;
  byId("lists").append(folded);
}
if (rows.length) {
  buildHead();
  list();
  reveal(selected);
  byId("filter").oninput = byId("failing").onchange = list;
  scroller.onscroll = () => listed.length > DRAWN_WHOLE && drawRows();
  scroller.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const next = step && listed[listed.indexOf(selected) + step];
    if (!next) return;
    event.preventDefault();
    reveal(next);
  };
  onresize = matchMedia("(prefers-color-scheme: dark)").onchange = () => select(selected);
} else {
  byId("overview").remove();
  byId("tensors").remove();
}
