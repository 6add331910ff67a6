// A flame graph that zooms, searches and inverts. Callers are above what they call.

const NARROWEST_PIXELS = 3;
const LABEL_PIXELS = 28;
const SHORTEST_TRUNK = 5;
const TRUNK_PIXELS = 150;

/** For a box that no one holder colours: a muted tone that tells it from its neighbours. */
function toneOf({ name, kind }) {
  let hash = 0;
  for (const letter of name) hash = (hash * 31 + letter.codePointAt(0)) % 9973;
  return kind === "runtime" ? "var(--neutral)" : `hsl(${hash % 360} 22% 62%)`;
}

class FlameGraph {
  /** `onchange` is called when it shows other sites than before. */
  constructor(sites, onchange = () => {}) {
    Object.assign(this, { sites, onchange, zoomPath: [] });
    const hasPython = sites.frames.some((frame) => frame.isPython && frame.place !== "");
    const choices = Object.keys(FRAME_CHOICES).slice(hasPython ? 0 : 1);
    this.choice = choices[0];
    this.frameTabs = new Tabs("Frames", choices, (choice) => this.reshape({ choice }));
    this.invert = make("button", { onclick: () => this.reshape({ isInverted: !this.isInverted }) }, "Invert");
    this.invert.title = "Put the frames that allocated on top, with their callers below";
    this.search = make("input", { type: "search", placeholder: "Search", oninput: () => this.find() });
    this.search.ariaLabel = "Search functions and files";
    this.reset = make("button", { onclick: () => this.zoom(this.root) }, "Show all");
    this.save = make("button", { onclick: () => saveFlameGraph(this) }, "Save SVG");
    this.found = make("output");
    this.canvas = make("div", { className: "boxes", role: "group", ariaLabel: "Flame graph" });
    this.stage = make("div", { className: "stage" }, this.canvas);
    this.about = make("div", { className: "about" });
    this.element = make("div", { className: "flame" },
      make("div", { className: "controls" },
        this.search, this.found, this.frameTabs.element, this.invert, this.reset, this.save),
      this.stage, this.about);

    this.stage.onmouseleave = () => this.describe(this.top);
    onKeys(this.stage, {
      Escape: () => this.top !== this.root && this.zoom(this.root),
      ArrowUp: () => this.move(-1, 0),
      ArrowDown: () => this.move(1, 0),
      ArrowLeft: () => this.move(0, -1),
      ArrowRight: () => this.move(0, 1),
      "/": () => this.search.focus(),
    });
    onResize(this.stage, () => this.draw());
  }

  /** A scene has the `amounts` by site, a `format` for them and a `caption`; see rootBox for more. */
  show(scene) {
    this.scene = scene;
    this.frameTabs.press(this.choice);
    this.invert.ariaPressed = String(Boolean(this.isInverted));
    this.pathOf = this.sites.pathsFor(this.choice);
    this.root = rootBox(scene, this.pathOf, this.isInverted);
    this.top = this.root.follow(this.zoomPath);
    this.find();
  }

  reshape(change) {
    Object.assign(this, change, { zoomPath: [] });
    this.show(this.scene);
  }

  isMatch(frame) {
    return this.matches.has(frame);
  }

  /** Whether a site is under the box that is zoomed to, and has what is searched for. */
  includes(site) {
    const { frameAt } = this.root.shape;
    for (let box = this.top; box.parent; box = box.parent) {
      if (frameAt(site, box.depth - 1) !== box.frame) return false;
    }
    return !this.wanted || this.pathOf(site).some((frame) => this.isMatch(frame));
  }

  find() {
    this.wanted = this.search.value.trim().toLowerCase();
    this.matches = new Set(this.wanted ? this.sites.frames.filter((one) => one.searched.includes(this.wanted)) : []);
    const seen = new Set();
    const hits = !this.wanted ? [] : this.root.sites.filter((site) => {
      const own = this.pathOf(site).filter((frame) => this.isMatch(frame));
      for (const frame of own) seen.add(frame);
      return own.length > 0;
    });
    this.hits = new Set(hits);
    const all = new Box(this.root.shape, hits);
    const sum = this.scene.base ? this.amountOf(all) : `${this.amountOf(all)}, ${formatShare(all.width, this.root.width)}`;
    const count = seen.size === 1 ? "1 match" : `${formatCount(seen.size)} matches`;
    const none = this.matches.size > 0 ? "No match in this view" : "No match";
    this.found.value = !this.wanted ? "" : seen.size > 0 ? `${count}: ${sum}` : none;
    this.draw();
    this.onchange();
  }

  amountOf(box) {
    return this.scene.base ? formatChange(box.change, this.scene.format) : this.scene.format(box.width);
  }

  zoom(box) {
    this.top = box;
    this.zoomPath = box.path;
    this.draw();
    this.onchange();
    const { element } = this.drawn[box.depth];
    element.focus({ preventScroll: true });
    this.stage.scrollTop = element.offsetTop - 3 * element.offsetHeight;
  }

  /** Moves the focus by a row, or along one. */
  move(rows, columns) {
    const from = this.drawn.find(({ element }) => element === document.activeElement) ?? this.drawn[0];
    const row = this.drawn.filter((one) => one.row === from.row + rows);
    const overlaps = (one) => one.start < from.start + from.share - 1e-9 && one.start + one.share > from.start + 1e-9;
    (rows === 0 ? row[row.indexOf(from) + columns] : row.find(overlaps))?.element.focus();
  }

  /** The calls under a box that nothing visible branches from, which would push the rest down. */
  trunkUnder(start, pixels) {
    const pixelWidth = this.top.width / pixels;
    if (!start.parent || !(start.width >= TRUNK_PIXELS * pixelWidth)) return null;
    const trunk = [];
    const least = start.width - NARROWEST_PIXELS * pixelWidth;
    for (let box = start.children[0]; box?.width > least; box = box.children[0]) trunk.push(box);
    const inner = trunk.slice(0, -1);
    return inner.length < SHORTEST_TRUNK || inner.some((box) => this.isMatch(box.frame)) ? null : inner;
  }

  /** Only the boxes that are wide enough to see, row by row. `start` and `share` are of the width. */
  layOut(pixels) {
    const outer = [];
    for (let box = this.top.parent; box; box = box.parent) outer.unshift({ box, start: 0, share: 1, row: box.depth });
    const places = [{ box: this.top, start: 0, share: 1, row: this.top.depth }];
    for (const place of places) {
      let { start } = place;
      const row = place.row + 1;
      const isUnfolded = place.isUnfolded || place.box === this.unfolded;
      const trunk = place.trunk || isUnfolded ? null : this.trunkUnder(place.box, pixels);
      const children = trunk ? [trunk.at(-1)] : place.box.children;
      for (const box of children) {
        const share = box.width / this.top.width;
        if (!(share * pixels >= NARROWEST_PIXELS)) break;
        places.push({ box, start, share, row, trunk, isUnfolded });
        start += share;
      }
    }
    return outer.concat(places);
  }

  draw() {
    const pixels = this.canvas.clientWidth;
    this.drawn = this.layOut(pixels);
    this.largestChange = this.drawn.reduce((most, { box }) => Math.max(most, Math.abs(box.change)), 1);
    const elements = document.createDocumentFragment();
    for (const place of this.drawn) {
      place.element = place.trunk ? this.trunkElement(place.trunk) : this.boxElement(place.box, place.share * pixels);
      place.element.tabIndex = place.box === this.top ? 0 : -1;
      place.element.style.cssText += `left: ${100 * place.start}%; width: ${100 * place.share}%;`
        + `top: calc(${place.row} * var(--row))`;
      elements.append(place.element);
    }
    this.canvas.style.height = `calc(${this.drawn.at(-1).row + 1} * var(--row))`;
    this.canvas.replaceChildren(elements);
    this.reset.disabled = this.top === this.root;
    this.describe(this.top);
  }

  trunkElement(trunk) {
    const unfold = () => this.zoom((this.unfolded = trunk[0].parent));
    return make("button", { className: "box trunk", onclick: unfold }, `⋯ ${trunk.length} calls that do not branch`);
  }

  boxElement(box, pixels) {
    const { frame, colour } = box;
    const element = make("button", { className: `box ${frame.kind}`, onclick: () => this.zoom(box) });
    element.onmouseenter = element.onfocus = () => this.describe(box);
    if (pixels >= LABEL_PIXELS) {
      const more = this.scene.base ? [] : [frame.place, frame.isPython && frame.source];
      element.append(frame.name, make("span", {}, ` · ${[this.amountOf(box), ...more].filter(Boolean).join(" · ")}`));
    } else {
      element.ariaLabel = frame.name;
    }
    const classes = {
      grew: box.change > 0,
      shrank: box.change < 0,
      outer: box.depth < this.top.depth,
      aside: this.wanted && !box.sites.some((site) => this.hits.has(site)),
      match: this.isMatch(frame),
    };
    element.classList.add(...Object.keys(classes).filter((name) => classes[name]));
    element.style.setProperty("--colour", colour >= 0 ? `var(--colour-${colour})` : toneOf(frame));
    if (box.change !== 0) {
      element.style.setProperty("--strength", `${15 + 85 * Math.sqrt(Math.abs(box.change) / this.largestChange)}%`);
    }
    return element;
  }

  /** Its full name, its figures and its source line. */
  textsOf(box) {
    const { frame } = box;
    const { base, amounts, format } = this.scene;
    const amount = base
      ? `${format(box.sum(base))} before, ${format(box.sum(amounts))} after: ${this.amountOf(box)}`
      : `${this.amountOf(box)}, ${formatShare(box.width, this.root.width)} of the total`;
    return [frame.fullName || frame.name, frame.place ? `${amount} · ${frame.place}` : amount, frame.source ?? ""];
  }

  describe(box) {
    const [name, amount, source] = this.textsOf(box);
    const { call_count: count, kept_calls: kept } = this.sites.data;
    const help = [
      this.isInverted ? "Callers are below. Click a box to zoom." : "Callers are on top. Click a box to zoom.",
      kept < count ? `The page has the ${formatCount(kept)} largest of ${formatCount(count)} calls. The rest are `
        + "folded into striped boxes, which count in every total but cannot be searched." : "",
    ];
    this.about.replaceChildren(make("b", {}, name), make("span", {}, amount),
      box.parent ? make("code", {}, source) : make("small", {}, help.join(" ")));
  }
}

/** The graph of a comparison. */
function showDifference(element) {
  const data = dataOf(element);
  const sites = new Sites(data);
  const graph = new FlameGraph(sites);
  const caption = make("p", { className: "note" });
  const choose = (title) => {
    const view = data.views.find((one) => one.title === title);
    tabs.press(title);
    caption.textContent = `${view.caption}. Orange ▲ grew and blue ▼ shrank; a box is as wide as its larger side.`;
    graph.show({
      amounts: sites.column(view.amounts), base: sites.column(view.base), format: formatBytes, caption: view.caption,
    });
  };
  const tabs = new Tabs("Measure", data.views.map((view) => view.title), choose);
  element.append(make("div", { className: "controls" }, tabs.element), caption, graph.element);
  choose(data.views[0].title);
}
