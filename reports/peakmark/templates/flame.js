// Flame graphs that zoom and search. Callers are above what they call.

const NARROWEST_PIXELS = 3;
const LABEL_PIXELS = 28;
const SHORTEST_TRUNK = 4;

function formatBytes(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  let power = 0;
  while (bytes / 1024 ** power >= 1023.95 && power + 1 < units.length) power++;
  return power === 0 ? `${bytes} B` : `${(bytes / 1024 ** power).toFixed(1)} ${units[power]}`;
}

function formatShare(part, whole) {
  return part > 0 && part < whole / 2000 ? "under 0.1%" : `${((100 * part) / whole).toFixed(1)}%`;
}

/** Boxes come as [parent, frame, width, base, new]; a negative frame counts folded boxes. */
function treeOf(rows, frames) {
  const boxes = [];
  for (const [parentIndex, frameIndex, width, base, candidate] of rows) {
    const parent = boxes[parentIndex];
    let frame = frames[frameIndex];
    if (!parent) frame = { name: "all", fullName: "Everything", isPlain: true };
    if (frameIndex < 0) {
      const name = `${formatCount(-frameIndex)} smaller`;
      frame = { name, fullName: `${name} calls, folded away to keep the page small`, isRest: true };
    }
    const depth = parent ? parent.depth + 1 : 0;
    boxes.push({ parent, frame, width, base, candidate, depth, children: [] });
    parent?.children.push(boxes.at(-1));
  }
  return boxes;
}

function hueOf(name) {
  let hash = 0;
  for (const letter of name) hash = (hash * 31 + letter.codePointAt(0)) % 9973;
  return 165 + (hash % 95);
}

class FlameGraph {
  constructor(element) {
    const data = JSON.parse(element.querySelector("script").textContent);
    this.isDifferential = data.is_differential;
    this.frames = data.frames.map(([name, fullName, place, source, isPlain]) => (
      { name, fullName, place, source, isPlain, searched: `${name} ${fullName} ${place}`.toLowerCase() }));
    this.buttons = new Map(data.views.map((view) => (
      [view, make("button", { onclick: () => this.choose(view) }, view.title)])));
    this.search = make("input", { type: "search", placeholder: "Search" });
    this.search.ariaLabel = "Search functions and files";
    this.search.oninput = () => this.find();
    this.runtime = make("input", { type: "checkbox", onchange: () => this.choose(this.view) });
    this.reset = make("button", { onclick: () => this.zoom(this.boxes[0]) }, "Zoom out");
    this.found = make("output");
    this.caption = make("p", { className: "note" });
    this.canvas = make("div", { className: "boxes" });
    this.stage = make("div", { className: "stage" }, this.canvas);
    this.about = make("div", { className: "about" });
    element.append(
      make("div", { className: "controls" },
        make("div", { className: "views" }, ...this.buttons.values()),
        this.search, make("label", {}, this.runtime, " Runtime frames"), this.reset, this.found),
      this.caption, this.stage, this.about);

    this.stage.onmouseleave = () => this.describe(this.top);
    this.stage.onkeydown = (event) => event.key === "Escape" && this.zoom(this.boxes[0]);
    this.choose(data.views[0]);
    // Drawing changes the height, which must not happen while the browser is still measuring.
    new ResizeObserver(() => requestAnimationFrame(() => {
      if (this.canvas.clientWidth !== this.pixels) this.draw();
    })).observe(this.stage);
  }

  choose(view) {
    this.view = view;
    for (const [other, button] of this.buttons) button.ariaPressed = String(other === view);
    const tree = this.runtime.checked ? view.all : view.own;
    this.boxes = treeOf(tree.boxes, this.frames);
    this.top = this.boxes[0];
    this.largestChange = this.boxes.reduce((most, box) => Math.max(most, Math.abs(box.candidate - box.base)), 1);
    const kept = this.boxes.filter((box) => !box.frame.isRest).length;
    this.caption.textContent = [
      view.caption,
      this.isDifferential ? "Orange ▲ grew and blue ▼ shrank; a box is as wide as its larger side." : "",
      "Callers are on top. Click a box to zoom.",
      kept < tree.box_count
        ? `Shows the ${formatCount(kept)} widest of ${formatCount(tree.box_count)} boxes. The rest `
          + "are folded into striped ones, which count in every total but cannot be searched."
        : "",
    ].join(" ");
    this.find();
  }

  format(amount) {
    return this.view.is_bytes ? formatBytes(amount) : formatCount(amount);
  }

  formatChange(change) {
    return change === 0 ? "no change" : `${change > 0 ? "▲ +" : "▼ -"}${this.format(Math.abs(change))}`;
  }

  find() {
    const wanted = this.search.value.trim().toLowerCase();
    let total = 0;
    let count = 0;
    for (const box of this.boxes) {
      box.isMatch = Boolean(wanted && box.frame.searched?.includes(wanted));
      box.isAside = Boolean(wanted) && !box.isMatch;
      box.isInMatch = box.parent?.isMatch || box.parent?.isInMatch;
      count += box.isMatch;
      // A match inside a match is already in the total.
      if (box.isMatch && !box.isInMatch) total += this.isDifferential ? box.candidate - box.base : box.width;
    }
    for (const box of this.boxes.slice(1).reverse()) box.parent.isAside &&= box.isAside;
    const sum = this.isDifferential
      ? this.formatChange(total)
      : `${this.format(total)}, ${formatShare(total, this.boxes[0].width)}`;
    const matches = count === 1 ? "1 match" : `${formatCount(count)} matches`;
    this.found.value = !wanted ? "" : count ? `${matches}: ${sum}` : "No match";
    this.draw();
  }

  zoom(box) {
    this.top = box;
    this.draw();
    const element = this.canvas.children[box.depth];
    element.focus({ preventScroll: true });
    this.stage.scrollTop = element.offsetTop - 3 * element.offsetHeight;
  }

  /** The calls under the top that nothing visible branches from, which would push the rest down. */
  trunk() {
    const trunk = [];
    const least = this.top.width * (1 - NARROWEST_PIXELS / this.pixels);
    for (let box = this.top.children[0]; box?.width > least; box = box.children[0]) trunk.push(box);
    const inner = trunk.slice(1, -1);
    const isWanted = this.unfolded === this.top || inner.some((box) => box.isMatch);
    return inner.length < SHORTEST_TRUNK || isWanted ? [] : inner;
  }

  trunkElement(trunk) {
    const element = make("button", { className: "box trunk" }, `⋯ ${trunk.length} calls that do not branch`);
    element.style.cssText = `width: 100%; top: calc(${trunk[0].depth} * var(--row))`;
    element.onclick = () => {
      this.unfolded = this.top;
      this.zoom(this.top);
    };
    return element;
  }

  draw() {
    this.pixels = this.canvas.clientWidth;
    const elements = [];
    for (let box = this.top.parent; box; box = box.parent) elements.push(this.elementOf(box, 0, 1, box.depth));
    elements.reverse();
    const trunk = this.trunk();
    let rows = 0;
    const waiting = [[this.top, 0, this.top.depth]];
    for (const [box, start, row] of waiting) {
      const isTrunk = box === trunk[0];
      elements.push(isTrunk ? this.trunkElement(trunk) : this.elementOf(box, start, box.width / this.top.width, row));
      rows = row + 1;
      let next = start;
      for (const child of (isTrunk ? trunk.at(-1) : box).children) {
        const share = child.width / this.top.width;
        if (share * this.pixels >= NARROWEST_PIXELS) waiting.push([child, next, row + 1]);
        next += share;
      }
    }
    this.canvas.style.height = `calc(${rows} * var(--row))`;
    this.canvas.replaceChildren();
    for (const element of elements) this.canvas.append(element);
    this.reset.disabled = !this.top.parent;
    this.describe(this.top);
  }

  elementOf(box, start, share, row) {
    const { frame } = box;
    const element = make("button", { className: "box", onclick: () => this.zoom(box) });
    element.onmouseenter = element.onfocus = () => this.describe(box);
    const change = box.candidate - box.base;
    if (share * this.pixels >= LABEL_PIXELS) {
      const amount = this.isDifferential ? this.formatChange(change) : this.format(box.width);
      const place = this.isDifferential ? "" : frame.place;
      element.append(frame.name, make("span", {}, ` · ${[amount, place].filter(Boolean).join(" · ")}`));
    } else {
      element.ariaLabel = frame.name;
      element.tabIndex = -1;
    }
    const classes = {
      plain: this.isDifferential || frame.isPlain,
      grew: change > 0,
      shrank: change < 0,
      rest: frame.isRest,
      outer: box.depth < this.top.depth,
      aside: box.isAside,
      match: box.isMatch,
    };
    element.classList.add(...Object.keys(classes).filter((name) => classes[name]));
    const strength = 15 + 85 * Math.sqrt(Math.abs(change || 0) / this.largestChange);
    element.style.cssText = `left: ${100 * start}%; width: ${100 * share}%;`
      + `top: calc(${row} * var(--row)); --hue: ${hueOf(frame.name)}; --strength: ${strength}%`;
    return element;
  }

  describe(box) {
    const { frame } = box;
    const amount = this.isDifferential
      ? `${this.format(box.base)} before, ${this.format(box.candidate)} after: `
        + this.formatChange(box.candidate - box.base)
      : `${this.format(box.width)}, ${formatShare(box.width, this.boxes[0].width)} of the total`;
    this.about.replaceChildren(
      make("b", {}, frame.fullName),
      make("span", {}, amount, frame.place ? ` · ${frame.place}` : ""),
      make("code", {}, frame.source ?? ""));
  }
}

for (const element of document.querySelectorAll(".flame")) new FlameGraph(element);
