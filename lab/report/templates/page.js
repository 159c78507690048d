// The sliders choose among views that Python computed. Nothing here does numerics.

function add(parent, tag, attributes = {}, text = "") {
  const drawn = tag === "svg" || parent instanceof SVGElement;
  const child = drawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  child.textContent = text;
  return parent.appendChild(child);
}

function drawAxes(parent, { x, y, title }) {
  const viewBox = `-50 -8 ${x.length + 62} ${y.length + 48}`;
  const svg = add(parent, "svg", { viewBox, role: "img", "aria-label": title });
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
  add(svg, "text", { x: -y.length / 2, y: -36, transform: "rotate(-90)", ...centred }, y.label);
  return add(svg, "svg", { width: x.length, height: y.length });
}

for (const figure of document.querySelectorAll(".explorer")) {
  const data = JSON.parse(figure.querySelector("script").textContent);
  const drawing = add(figure, "div", { class: "drawing" });
  const controls = add(figure, "div", { class: "controls" });
  const plot = drawAxes(drawing, data);
  const legend = add(drawing, "div", { class: "legend" });
  const sliders = data.sliders.map(({ label, values, start }) => {
    const row = add(controls, "label", {}, label);
    const shown = add(row, "b", { "aria-hidden": true });
    return { values, shown, input: add(row, "input", { type: "range", max: values.length - 1, value: start }) };
  });
  const readout = add(controls, "dl", { "aria-live": "polite" });

  function show() {
    let index = 0;
    for (const { values, shown, input } of sliders) {
      shown.textContent = input.ariaValueText = values[input.value];
      index = index * values.length + Number(input.value);
    }
    const [marks, figures] = data.views[index];
    for (const part of [plot, legend, readout]) part.replaceChildren();
    for (const [label, colour, kind, path] of marks.map((mark) => data.marks[mark])) {
      add(plot, "path", { d: path, stroke: colour, class: kind });
      if (label) add(legend, "span", { style: `border-color: ${colour}` }, label);
    }
    for (const [name, value] of figures) {
      add(readout, "dt", {}, name);
      add(readout, "dd", {}, value);
    }
  }
  figure.addEventListener("input", show);
  show();
}
