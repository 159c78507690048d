// The sliders choose among views that Python computed. Nothing here does numerics.

function add(parent, tag, attributes = {}, text = "") {
  const drawn = tag === "svg" || parent instanceof SVGElement;
  const child = drawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  child.textContent = text;
  return parent.appendChild(child);
}

function drawAxes(svg, { x, y }) {
  svg.setAttribute("viewBox", `-54 -8 ${x.length + 66} ${y.length + 48}`);
  const centred = { "text-anchor": "middle" };
  for (const [at, text] of x.ticks) {
    add(svg, "line", { x1: at, x2: at, y2: y.length, stroke: "#e4e4e4" });
    add(svg, "text", { x: at, y: y.length + 16, ...centred }, text);
  }
  for (const [at, text] of y.ticks) {
    add(svg, "line", { x2: x.length, y1: y.length - at, y2: y.length - at, stroke: "#e4e4e4" });
    add(svg, "text", { x: -6, y: y.length - at + 4, "text-anchor": "end" }, text);
  }
  add(svg, "text", { x: x.length / 2, y: y.length + 34, ...centred }, x.label);
  add(svg, "text", { x: -y.length / 2, y: -40, transform: "rotate(-90)", ...centred }, y.label);
  return add(svg, "svg", { width: x.length, height: y.length });
}

// `decades` are the places of the powers of ten. Dragging snaps to them, and the keys do not.
function addSlider(parent, { label, values, start, decades = [] }, saved) {
  const row = add(parent, "div", { class: "slider" });
  const shown = add(add(row, "span", { "aria-hidden": true }, label), "b");
  const last = values.length - 1;

  function button(sign, action, target) {
    add(row, "button", { "aria-label": `${label}: ${action}`, title: action, tabindex: -1 }, sign).onclick = () => {
      input.value = target(input.valueAsNumber);
      for (const type of ["input", "change"]) input.dispatchEvent(new Event(type, { bubbles: true }));
    };
  }
  if (decades.length) button("«", "previous power of ten", (at) => decades.findLast((k) => k < at) ?? 0);
  button("‹", "previous", (at) => at - 1);
  const value = values.includes(saved) ? values.indexOf(saved) : start;
  const input = add(row, "input", { type: "range", max: last, value, "aria-label": label });
  button("›", "next", (at) => at + 1);
  if (decades.length) button("»", "next power of ten", (at) => decades.find((k) => k > at) ?? last);

  let dragging = false;
  for (const type of ["pointerdown", "pointerup", "pointercancel", "keydown"]) {
    input.addEventListener(type, () => (dragging = type === "pointerdown"));
  }
  input.oninput = () => {
    const near = decades.find((k) => Math.abs(k - input.value) <= (decades[1] - decades[0]) / 5);
    if (dragging && near !== undefined) input.value = near;
  };
  return { values, shown, input };
}

function explore(figure) {
  const data = JSON.parse(figure.querySelector("script").textContent);
  const drawing = add(figure, "div", { class: "drawing" });
  const controls = add(figure, "div", { class: "controls" });
  const svg = add(drawing, "svg", { role: "img", "aria-label": data.title });
  const legend = add(drawing, "div", { class: "legend" });
  const saved = new URLSearchParams(location.search).getAll(figure.dataset.name);
  const sliders = data.sliders.map((slider, k) => addSlider(controls, slider, saved[k]));
  const readout = add(controls, "dl", { "aria-live": "polite" });

  function show() {
    let index = 0;
    for (const { values, shown, input } of sliders) {
      shown.textContent = input.ariaValueText = values[input.value];
      index = index * values.length + input.valueAsNumber;
    }
    const [marks, figures, axes] = data.views[index];
    for (const part of [svg, legend, readout]) part.replaceChildren();
    const plot = drawAxes(svg, data.axes?.[axes] ?? data); // Version 0.1.0 saved one pair of axes.
    for (const [label, colour, kind, path] of marks.map((mark) => data.marks[mark])) {
      const style = { stroke: colour, class: kind };
      add(plot, "path", { d: path, ...style });
      if (!label) continue;
      const entry = add(legend, "span");
      add(add(entry, "svg"), "path", { d: kind === "dots" ? "M12 5h0" : "M0 5h24", ...style });
      entry.append(label);
    }
    for (const [name, value] of figures) {
      add(readout, "dt", {}, name);
      add(readout, "dd", {}, value);
    }
  }

  function remember() {
    const address = new URL(location);
    address.searchParams.delete(figure.dataset.name);
    for (const { shown } of sliders) address.searchParams.append(figure.dataset.name, shown.textContent);
    address.hash = figure.id;
    history.replaceState(null, "", address);
  }
  figure.addEventListener("input", show);
  figure.addEventListener("change", remember);
  show();
}

// The folder may have been copied or moved since, and a terminal may be in any other.
function ownFolder() {
  const path = decodeURIComponent(new URL(".", location).pathname).replace(/(.)\/$/, "$1");
  if (navigator.platform.startsWith("Win")) return `"${location.host ? `//${location.host}${path}` : path.slice(1)}"`;
  return /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", `'"'"'`)}'`;
}

document.querySelectorAll(".explorer").forEach(explore);
if (location.protocol === "file:") {
  for (const span of document.querySelectorAll(".folder")) span.textContent = ownFolder();
}
