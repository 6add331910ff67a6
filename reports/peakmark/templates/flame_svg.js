// Saves a flame graph as it is on the screen, as a picture that needs no script or style sheet.

const SVG_HEADING_PIXELS = 30;

function makeSvg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Drawing programs know rgb(), but not the color() that a mixture gives. */
function plainColour(colour) {
  if (!colour.startsWith("color(")) return colour;
  return `rgb(${colour.match(/[\d.]+(e-\d+)?/g).slice(0, 3).map((part) => Math.round(255 * part))})`;
}

function saveFlameGraph(graph) {
  const width = graph.canvas.clientWidth;
  const height = graph.canvas.clientHeight + SVG_HEADING_PIXELS;
  const page = getComputedStyle(document.body);
  // An inner <svg> cuts its label off at its edge.
  const boxes = graph.drawn.map(({ box, start, share, element, trunk }) => {
    const style = getComputedStyle(element);
    const size = { width: Math.max(share * width - 1, 1).toFixed(1), height: element.offsetHeight };
    const place = { x: (start * width).toFixed(1), y: element.offsetTop + SVG_HEADING_PIXELS, opacity: style.opacity };
    return makeSvg("svg", { ...place, ...size },
      makeSvg("title", {}, trunk ? element.textContent : graph.textsOf(box).join("\n").trim()),
      makeSvg("rect", { ...size, rx: 3, fill: plainColour(style.backgroundColor) }),
      makeSvg("text", { x: 5, y: size.height / 2 + 4, fill: style.color }, element.textContent));
  });
  const picture = makeSvg("svg", { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": "sans-serif", "font-size": 12 },
    makeSvg("rect", { width, height, fill: page.backgroundColor }),
    makeSvg("text", { x: 5, y: 19, fill: page.color, "font-size": 14 }, graph.scene.caption),
    ...boxes);
  const file = new Blob([new XMLSerializer().serializeToString(picture)], { type: "image/svg+xml" });
  make("a", { href: URL.createObjectURL(file), download: "flame-graph.svg" }).click();
}
