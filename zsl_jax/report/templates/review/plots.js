// Small plots of readings, each given as its distance from the usual value in deviations.
const USUAL = 2;

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// From -1 to 1. The scale is the same on every card, and compresses far readings.
const height = (gap) => Math.max(-1, Math.min(1, Math.asinh(gap / USUAL) / 3));

function plot(label, ...marks) {
  const canvas = { class: "plot", viewBox: "-1 -1 2 2", preserveAspectRatio: "none", role: "img", "aria-label": label };
  return shape("svg", canvas, ...marks);
}

const band = () => shape("rect", { class: "usual", x: -1, y: -height(USUAL), width: 2, height: 2 * height(USUAL) });

// One reading as a bar to the left or right, or an event's readings as a line.
function readingPlot(name, gaps) {
  if (gaps.length > 1) {
    const points = gaps.map((gap, at) => `${(2 * at) / (gaps.length - 1) - 1},${-height(gap)}`);
    return plot(`${name} along the rows`, band(), shape("polyline", { points: points.join(" ") }));
  }
  const length = height(gaps[0]);
  const upright = band();
  upright.setAttribute("transform", "rotate(90)");
  const bar = shape("rect", { x: Math.min(length, 0), y: -0.5, width: Math.abs(length), height: 1 });
  return plot(`${name}: ${gaps[0]} deviations from the usual`, upright, bar);
}

// A column for each of a group's features, so that an odd member stands out.
function profilePlot(names, gaps) {
  const step = 2 / gaps.length;
  const bars = gaps.map((gap, at) =>
    shape("rect", { x: step * (at + 0.1) - 1, y: Math.min(-height(gap), 0), width: 0.8 * step, height: Math.abs(height(gap)) }),
  );
  return plot(names.map((name, at) => `${name} ${gaps[at]}`).join(", "), band(), ...bars);
}
