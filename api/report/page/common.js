// The data, and what all parts of the page draw with. Names reach the page only as text nodes.
const $ = (selector) => document.querySelector(selector);
const data = JSON.parse($("#data").textContent);
const launches = data.launches.map((launch, i) => ({
  op: "kernel",
  macs: 0,
  ...launch,
  start: launch.start_cycle / data.clock_mhz,
  time: launch.cycles / data.clock_mhz,
  limit: data.limits[i],
  result: launch.outputs?.join(", ") ?? "",
}));
const COLORS = { cube: "#3567c4", vector: "#e08a1e", mixed: "#8a54b8", control_cpu: "#c43d3d", host: "#6b7482", links: "#2a9d8f" };
const INK = "#525c6b";
const GRID = "#e3e7ee";

function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

const brief = (x, digits = 3) => x.toLocaleString("en", { maximumSignificantDigits: digits });
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const duration = (us) => (us < 1e4 ? `${brief(us, 4)} \u00b5s` : `${brief(us / 1e3, 4)} ms`);
const largest = (items, of, least = 0) => items.reduce((most, item) => Math.max(most, of(item)), least);
const signature = (l) => `${l.op}${l.inputs ? `(${l.inputs.join(", ")}) \u2192 ${l.result}` : ""}`;
const describe = (l) => `${l.name}\n${signature(l)}, ${duration(l.time)}\nLimited by ${l.limit}`;

function bytes(count) {
  const unit = Math.min(Math.floor(Math.log2(Math.max(count, 1)) / 10), 4);
  return `${brief(count / 1024 ** unit, 4)} ${["B", "KiB", "MiB", "GiB", "TiB"][unit]}`;
}

// Round values from `low` to `high`, at most about `count`.
function ticks(low, high, count) {
  const least = (high - low) / count;
  const step = [1, 2, 5, 10].map((m) => m * 10 ** Math.floor(Math.log10(least))).find((s) => s >= least);
  const values = [];
  for (let i = Math.ceil(low / step); i * step <= high; ++i) values.push(i * step);
  return values;
}

// A canvas whose marks explain themselves under the pointer. Gives a function that redraws it.
function plot(canvas, height, draw) {
  const context = canvas.getContext("2d");
  let marks = [];
  const pen = {
    context,
    box(x, y, width, tall, color, tip) {
      context.fillStyle = color;
      context.fillRect(x, y, width, tall);
      if (tip) this.explain(x, y, width, tall, tip);
    },
    explain: (x, y, width, tall, tip) => marks.push({ x, y, width, tall, tip }),
    text(words, x, y, align = "left", color = INK) {
      Object.assign(context, { fillStyle: color, textAlign: align }).fillText(words, x, y);
    },
  };
  const redraw = () => {
    canvas.style.height = `${height}px`;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(context, { font: "12px system-ui, sans-serif", textBaseline: "middle" });
    marks = [];
    draw(pen, canvas.clientWidth);
  };
  canvas.addEventListener("pointermove", ({ offsetX: x, offsetY: y, clientX, clientY }) => {
    const mark = marks.findLast((m) => x >= m.x && x <= m.x + m.width && y >= m.y && y <= m.y + m.tall);
    Object.assign($("#tip"), { hidden: !mark, textContent: mark?.tip() });
    Object.assign($("#tip").style, { left: `${Math.min(clientX + 12, innerWidth - 380)}px`, top: `${clientY + 14}px` });
  });
  canvas.addEventListener("pointerleave", () => ($("#tip").hidden = true));
  addEventListener("resize", redraw);
  redraw();
  return redraw;
}
