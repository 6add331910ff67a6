// Draws a timeline: bands of holders, the totals, the phases, the limits and any kill.

const LANE_PIXELS = 22;
const LETTER_PIXELS = 6.5;
/** A limit that is further above the peak would flatten everything else. */
const LIMIT_REACH = 3;
const FEW_MOMENTS = 50;
const TIME_UNITS = [[3600, "h", 3], [60, "min", 5], [1, "s", 1], [1e-3, "ms", 0]];

let timelineCount = 0;

/** Ticks at round numbers of a unit. */
function axisIn(axis, [unit, name], count) {
  const ticks = d3.ticks(...axis.scale().domain().map((end) => end / unit), count);
  return axis.tickValues(ticks.map((tick) => tick * unit))
    .tickFormat((value) => `${Number((value / unit).toPrecision(10))} ${name}`);
}

class TimelineDrawing {
  constructor(parent, data) {
    this.data = data;
    this.svg = d3.select(parent).append("svg");
    const clip = `timeline-${timelineCount++}`;
    this.clip = this.svg.append("clipPath").attr("id", clip).append("rect");
    this.layers = {};
    for (const name of ["sizes", "times", "bands", "curves", "moments", "phases", "chosen", "limits", "notes", "pointer"]) {
      this.layers[name] = this.svg.append("g").attr("class", name);
    }
    for (const name of ["bands", "curves", "chosen"]) this.layers[name].attr("clip-path", `url(#${clip})`);
  }

  /** `range` is the time that is shown. Each band has `values` at the `moments`. */
  draw({ width, range, moments, bands, curves, peaks }) {
    const { data, layers } = this;
    const height = (width < 600 ? 210 : 260) + data.lanes.length * LANE_PIXELS;
    const [left, right, top, bottom] = [58, width - 6, data.lanes.length * LANE_PIXELS + 6, height - 22];
    this.svg.attr("width", width).attr("height", height);
    this.clip.attr("x", left).attr("width", Math.max(right - left, 0)).attr("height", bottom);

    const stacked = d3.stack().keys(bands).value((moment, band) => band.values[moment])(d3.range(moments.length));
    const highestIn = (seconds, values) => d3.max(values.slice(
      Math.max(d3.bisectLeft(seconds, range[0]) - 1, 0), d3.bisectRight(seconds, range[1]) + 1));
    const highest = d3.max([1, highestIn(moments, stacked.at(-1)?.map(([, end]) => end) ?? []),
      ...curves.map((curve) => highestIn(data.seconds, curve.values))]);
    this.limits = data.limits.filter((limit) => limit.bytes <= highest * LIMIT_REACH);
    const most = d3.max([highest, ...this.limits.map((limit) => limit.bytes)]) * 1.12;
    const x = (this.x = d3.scaleLinear(range, [left, right]));
    const y = (this.y = d3.scaleLinear([0, most], [bottom, top]));

    const timeUnit = TIME_UNITS.find(([unit, , least]) => Math.max(range[1] - range[0], range[0] / 100) >= unit * least);
    layers.sizes.attr("transform", `translate(${left})`)
      .call(axisIn(d3.axisLeft(y).tickSize(left - right).tickPadding(6), byteUnit(most / 2), Math.min(4, most / 2)));
    layers.times.attr("transform", `translate(0, ${bottom})`)
      .call(axisIn(d3.axisBottom(x).tickSize(4), timeUnit, Math.max(width / 130, 3)))
      .selectAll("text").attr("text-anchor", (seconds) => (x(seconds) > right - 20 ? "end" : null));

    const area = d3.area().curve(d3.curveStepAfter).x((_, moment) => x(moments[moment]))
      .y0(([start]) => y(start)).y1(([, end]) => y(end));
    layers.bands.selectAll("path").data(stacked).join("path").attr("d", area)
      .style("--colour", ({ key }) => (key.colour >= 0 ? `var(--colour-${key.colour})` : null));
    // A point holds the most since the one before, so its step reaches back.
    const line = d3.line().curve(d3.curveStepBefore).defined((bytes) => bytes !== null)
      .x((_, point) => x(data.seconds[point - 1] ?? 0)).y(y);
    layers.curves.selectAll("path").data(curves).join("path").attr("class", (curve) => `curve ${curve.key}`)
      .attr("d", ({ values }) => line([values[0], ...values]));
    // Where the moments are few, it matters where they are: nothing is known between them.
    const shown = moments.filter((seconds) => seconds >= range[0] && seconds <= range[1]);
    layers.moments.selectAll("circle").data(shown.length <= FEW_MOMENTS ? shown : []).join("circle")
      .attr("cx", x).attr("cy", bottom).attr("r", 2.5);
    this.drawPhases();
    this.drawLimits();
    this.drawNotes(peaks);
  }

  drawPhases() {
    const { x } = this;
    const [first, last] = x.domain();
    const phases = this.data.lanes.flatMap(({ phases: own }, lane) => own
      .filter((phase) => phase.end >= first && phase.start <= last)
      .map((phase) => {
        const left = x(Math.max(phase.start, first));
        return { ...phase, lane, left, width: Math.max(x(Math.min(phase.end, last)) - left - 1, 1) };
      }));
    const groups = this.layers.phases.html("").selectAll("g").data(phases).join("g")
      .attr("transform", ({ left, lane }) => `translate(${left}, ${lane * LANE_PIXELS})`);
    groups.append("rect").attr("width", ({ width }) => width).attr("height", LANE_PIXELS - 2).attr("rx", 3);
    groups.append("text").attr("x", ({ width }) => width / 2).attr("y", 14).text(({ name, width }) => {
      const room = Math.floor(width / LETTER_PIXELS);
      return name.length <= room ? name : room >= 4 ? `${name.slice(0, room - 1)}…` : "";
    });
  }

  drawLimits() {
    const [left, right] = this.x.range();
    const groups = this.layers.limits.html("").selectAll("g").data(this.limits).join("g")
      .attr("transform", ({ bytes }) => `translate(0, ${this.y(bytes)})`);
    groups.append("line").attr("x1", left).attr("x2", right);
    groups.append("text").attr("x", left + 6).attr("y", -5).text(({ text }) => text);
  }

  /** The peaks and the kills. A label moves down until it is clear of those before it. */
  drawNotes(peaks) {
    const { x, y } = this;
    const [bottom, top] = y.range();
    const layer = this.layers.notes.html("");
    const taken = this.limits.map(({ bytes, text }) => (
      { left: 0, right: x.range()[0] + 6 + text.length * LETTER_PIXELS, y: y(bytes) - 5 }));
    const label = (group, seconds, wantedY, text) => {
      const length = text.length * LETTER_PIXELS * 1.1;
      const left = clamp(x(seconds) - length - 6 > x.range()[0] ? x(seconds) - length - 6 : x(seconds) + 6,
        0, x.range()[1] - length);
      const place = { left, right: left + length, y: wantedY };
      const collides = (other) => Math.abs(other.y - place.y) < 14 && other.left < place.right && left < other.right;
      while (taken.some(collides)) place.y += 7;
      taken.push(place);
      const isLeft = place.right < x(seconds);
      group.append("text").attr("x", isLeft ? place.right : left).attr("y", place.y)
        .attr("text-anchor", isLeft ? "end" : "start").text(text);
    };
    const isShown = (seconds) => seconds >= x.domain()[0] && seconds <= x.domain()[1];
    for (const peak of peaks.filter((one) => isShown(one.peak_seconds))) {
      const group = layer.append("g").attr("class", `peak ${peak.key}`);
      group.append("circle").attr("cx", x(peak.peak_seconds)).attr("cy", y(peak.peak_bytes)).attr("r", 4);
      label(group, peak.peak_seconds, y(peak.peak_bytes) - 7, peak.peak_text);
    }
    for (const { seconds, text } of this.data.ends.filter((one) => isShown(one.seconds))) {
      const group = layer.append("g").attr("class", "end");
      group.append("path").attr("d", `M${x(seconds)},${top}V${bottom}`);
      label(group, seconds, bottom - 8, text);
    }
  }

  /** Marks a time in the layer "chosen" or "pointer", or veils what lies outside two. */
  mark(layer, times) {
    const [bottom, top] = this.y.range();
    const [left, right] = this.x.range();
    const [start, end] = times?.map(this.x) ?? [];
    const veils = start < end ? [[left, start], [end, right]] : [];
    this.layers[layer].selectAll("rect").data(veils).join("rect").lower().attr("y", top).attr("height", bottom - top)
      .attr("x", ([from]) => from).attr("width", ([from, to]) => Math.max(to - from, 0));
    const edges = times ? [`M${start},${top}V${bottom}M${end},${top}V${bottom}`] : [];
    this.layers[layer].selectAll("path").data(edges).join("path").attr("d", String);
  }
}
