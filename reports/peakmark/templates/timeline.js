// A timeline that zooms, and on which a moment or a span is chosen by pointer, touch or keys.

const DRAG_PIXELS = 5;
const SNAP_PIXELS = 3;

class Timeline {
  /** `onchoose` gets the indices of two `moments`, which may be the same, or null. */
  constructor(data, moments = [], onchoose = () => {}) {
    Object.assign(this, { data, moments, onchoose, bands: [], totals: [], range: [0, data.end], chosen: null });
    this.hasHolders = moments.length > 0;
    /** The times that can be chosen. */
    this.stops = this.hasHolders ? moments : data.seconds;
    const footprint = data.curves.filter((curve) => curve.key === "footprint");
    const marked = data.curves.filter((curve) => curve.is_marked).sort((a, b) => b.peak_bytes - a.peak_bytes);
    this.peaks = this.hasHolders || marked.length === 0 ? footprint : marked;
    const beside = footprint.length > 0 ? footprint : data.curves.filter((curve) => curve.key === "rss");
    this.shown = new Set(this.hasHolders ? [...beside, ...(moments.length <= FEW_MOMENTS ? marked : [])] : data.curves);

    this.plot = make("div", { className: "plot", tabIndex: 0, role: "slider", ariaLabel: "Time" });
    Object.assign(this.plot, { ariaValueMin: 0, ariaValueMax: data.end, ariaValueNow: 0 });
    this.drawing = new TimelineDrawing(this.plot, data);
    this.legend = make("div", { className: "legend" });
    this.zoomIn = make("button", { onclick: () => this.closer() }, "Zoom in");
    this.zoomOut = make("button", { onclick: () => this.zoomBy(2) }, "Zoom out");
    this.whole = make("button", { onclick: () => this.zoomTo(0, data.end) }, "Whole run");
    this.controls = make("div", { className: "controls" }, make("span", { className: "gap" }), this.zoomIn, this.zoomOut, this.whole);
    const frame = make("div", { className: "frame" }, this.plot);
    this.tip = new Tip(frame);
    this.element = make("div", { className: "timeline" }, this.controls, frame, this.legend);
    this.listenToPointer();
    this.listenToKeys();
    onResize(this.plot, () => this.draw());
  }

  /** Each band has a name, a colour and its `values` at the moments. The first is at the bottom. */
  show(bands = []) {
    this.bands = bands;
    this.totals = this.stops.map((_, stop) => (
      this.hasHolders ? d3.sum(bands, (band) => band.values[stop]) : d3.max(this.data.curves, (curve) => curve.values[stop])));
    this.draw();
  }

  draw() {
    const { data, drawing, range } = this;
    const curves = data.curves.filter((curve) => this.shown.has(curve));
    const peaks = this.peaks.filter((curve) => this.shown.has(curve));
    drawing.draw({ width: this.plot.clientWidth, range, moments: this.moments, bands: this.bands, curves, peaks });
    this.mark(this.chosen);
    this.zoomOut.disabled = this.whole.disabled = range[0] <= 0 && range[1] >= data.end;
    const above = data.limits.filter((limit) => !drawing.limits.includes(limit));
    this.toggles ??= data.curves.map((curve) => this.toggleFor(curve));
    this.bandKeys ??= make("span");
    this.farLimits ??= make("span", { className: "dim" });
    this.bandKeys.replaceChildren(
      ...this.bands.toReversed().map((band) => make("span", { className: "key" }, swatch(band.colour), make("span", {}, band.name))));
    this.farLimits.textContent = above.map((limit) => `Above the chart: ${limit.text}.`).join(" ");
    if (!this.legend.firstChild) this.legend.append(this.bandKeys, ...this.toggles, this.farLimits);
  }

  toggleFor(curve) {
    const button = make("button", { className: "key", ariaPressed: this.shown.has(curve) },
      make("i", { className: `stroke ${curve.key}` }), curve.label);
    button.onclick = () => {
      if (!this.shown.delete(curve)) this.shown.add(curve);
      button.ariaPressed = this.shown.has(curve);
      this.draw();
    };
    return button;
  }

  /** Shows what is chosen, without telling anyone. */
  mark(chosen) {
    this.chosen = chosen;
    const times = chosen?.map((stop) => this.stops[stop]).sort((a, b) => a - b);
    this.drawing.mark("chosen", times);
    this.plot.ariaValueNow = chosen ? this.stops[chosen[1]] : 0;
    this.plot.ariaValueText = times ? [...new Set(times)].map(formatSeconds).join(" to ") : "No time is chosen";
  }

  /** A span keeps its ends in the order in which they were chosen, so that keys move the second. */
  choose(chosen) {
    this.mark(chosen);
    this.onchoose(chosen);
  }

  zoomTo(start, end) {
    const length = clamp(end - start, this.data.end / 1e4, this.data.end);
    const first = clamp(start, 0, this.data.end - length);
    this.range = [first, first + length];
    this.draw();
  }

  zoomBy(factor, around = this.chosen ? this.stops[this.chosen[1]] : d3.mean(this.range)) {
    this.zoomTo(...this.range.map((end) => around + (end - around) * factor));
  }

  /** To the chosen span, unless that fills the chart already. */
  closer() {
    const [start, end] = d3.extent(this.chosen ?? [], (stop) => this.stops[stop]);
    const margin = (end - start) / 20;
    if (margin > 0 && end - start < (this.range[1] - this.range[0]) * 0.8) this.zoomTo(start - margin, end + margin);
    else this.zoomBy(0.5);
  }

  /** The highest stop within a few pixels, so that a spike can be hit; or else the step that is there. */
  stopAt(pixel) {
    const [from, seconds, to] = [-SNAP_PIXELS, 0, SNAP_PIXELS].map((by) => this.drawing.x.invert(pixel + by));
    const near = d3.range(d3.bisectLeft(this.stops, from), d3.bisectRight(this.stops, to));
    if (near.length > 0) return near.reduce((best, stop) => (this.totals[stop] > this.totals[best] ? stop : best));
    return clamp(d3.bisectRight(this.stops, seconds) - (this.hasHolders ? 1 : 0), 0, this.stops.length - 1);
  }

  /** The figures at a stop, beside it. */
  read(stop) {
    const seconds = this.stops[stop];
    const point = Math.min(d3.bisectLeft(this.data.seconds, seconds), this.data.seconds.length - 1);
    const row = (key, name, bytes) => make("p", { className: "reading" }, key, make("span", {}, name),
      make("b", {}, bytes === null ? "not measured" : formatBytes(bytes)));
    const phases = this.data.lanes.flatMap((lane) => lane.phases.filter((one) => one.start <= seconds && seconds < one.end));
    this.drawing.mark("pointer", [seconds, seconds]);
    this.tip.show(this.drawing.x(seconds), 0,
      make("p", {}, make("b", {}, formatSeconds(seconds)), " ", phases.map((phase) => phase.name).join(" › ")),
      ...[...this.shown].map((curve) => row(make("i", { className: `stroke ${curve.key}` }), curve.label, curve.values[point])),
      ...(this.hasHolders ? [row(make("i"), "requested", this.totals[stop])] : []),
      ...this.bands.toReversed().filter((band) => band.values[stop] > 0)
        .map((band) => row(swatch(band.colour), band.name, band.values[stop])));
  }

  stopReading() {
    this.tip.hide();
    this.drawing.mark("pointer", null);
  }

  listenToPointer() {
    const { plot } = this;
    const pixelOf = (event) => clamp(event.clientX - plot.getBoundingClientRect().left, ...this.drawing.x.range());
    let pressedAt = null;
    const isDragged = (event) => pressedAt !== null && Math.abs(pixelOf(event) - pressedAt) >= DRAG_PIXELS;
    plot.onpointerdown = (event) => {
      if (event.button !== 0) return;
      pressedAt = pixelOf(event);
      this.pressedPhase = event.target.closest(".phases g") && d3.select(event.target).datum();
      plot.setPointerCapture(event.pointerId);
    };
    plot.onpointermove = (event) => {
      this.read(this.stopAt(pixelOf(event)));
      if (isDragged(event)) this.drawing.mark("chosen", d3.extent([pressedAt, pixelOf(event)], this.drawing.x.invert));
    };
    plot.onpointerup = (event) => {
      if (pressedAt === null) return;
      const phase = isDragged(event) ? null : this.pressedPhase;
      const pixels = phase ? [phase.start, phase.end].map(this.drawing.x) : [isDragged(event) ? pressedAt : pixelOf(event), pixelOf(event)];
      pressedAt = null;
      if (this.hasHolders) this.choose(pixels.map((pixel) => this.stopAt(pixel)));
      else if (pixels[0] !== pixels[1]) this.zoomTo(...d3.extent(pixels, this.drawing.x.invert));
      if (event.pointerType === "touch" && !this.hasHolders) this.read(this.stopAt(pixelOf(event)));
    };
    plot.onpointercancel = () => {
      pressedAt = null;
      this.mark(this.chosen);
    };
    plot.onpointerleave = (event) => (event.pointerType === "touch" && !this.hasHolders) || this.stopReading();
    plot.onblur = () => this.stopReading();
    // A pinch on a touchpad comes as a wheel with Ctrl. The plain wheel still scrolls the page.
    plot.addEventListener("wheel", (event) => {
      const shift = (event.deltaX / plot.clientWidth) * (this.range[1] - this.range[0]);
      if (event.ctrlKey) this.zoomBy(2 ** clamp(event.deltaY / 100, -1, 1), this.drawing.x.invert(pixelOf(event)));
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.zoomTo(...this.range.map((end) => end + shift));
      else return;
      event.preventDefault();
    }, { passive: false });
  }

  listenToKeys() {
    const highest = () => this.totals.indexOf(d3.max(this.totals));
    const current = () => this.chosen?.[1] ?? highest();
    const goTo = (find) => (event) => {
      const stop = clamp(find(), 0, this.stops.length - 1);
      const [start, end] = this.range;
      const seconds = this.stops[stop];
      if (seconds < start || seconds > end) this.zoomTo(seconds - (end - start) / 2, seconds + (end - start) / 2);
      this.choose([event.shiftKey ? this.chosen?.[0] ?? highest() : stop, stop]);
      this.read(stop);
    };
    const tenth = Math.ceil(this.stops.length / 10);
    onKeys(this.plot, {
      ArrowLeft: goTo(() => current() - 1),
      ArrowRight: goTo(() => current() + 1),
      PageUp: goTo(() => current() - tenth),
      PageDown: goTo(() => current() + tenth),
      Home: goTo(() => 0),
      End: goTo(() => Infinity),
      p: goTo(highest),
      "+": () => this.closer(),
      "=": () => this.closer(),
      "-": () => this.zoomBy(2),
      0: () => this.zoomTo(0, this.data.end),
      Escape: () => {
        this.choose(null);
        this.stopReading();
      },
    });
  }
}
