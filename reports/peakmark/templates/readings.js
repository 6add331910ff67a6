// Values under the pointer, for the charts that matplotlib drew.

const COINCIDING_PIXELS = 4;

class Readings {
  constructor(element) {
    this.element = element;
    /** Each is [x, y, heading, figure, note], with x and y as shares of the plot's sides. */
    this.marks = JSON.parse(element.dataset.marks);
    this.reach = element.dataset.reach;
    this.tip = new Tip(element);
    this.ring = element.appendChild(make("div", { className: "ring", hidden: true }));
    this.index = -1;
    Object.assign(element, { tabIndex: 0, role: "group", ariaLabel: "Chart. The arrow keys read its values." });
    element.onpointermove = element.onpointerdown = (event) => this.show(this.nearest(event));
    element.onpointerleave = (event) => event.pointerType === "touch" || this.hide();
    element.onblur = () => this.hide();
    element.onclick = () => this.pick();
    const step = (by) => () => this.show(this.index < 0 && by < 0 ? Infinity : this.index + by);
    onKeys(element, {
      ArrowRight: step(1),
      ArrowLeft: step(-1),
      Home: () => this.show(0),
      End: () => this.show(Infinity),
      Enter: () => this.pick(),
      Escape: () => this.hide(),
    });
  }

  /** Where each mark is in the element. */
  places() {
    const plot = this.element.querySelector("[id=plot]").getBoundingClientRect();
    const own = this.element.getBoundingClientRect();
    return this.marks.map(([x, y]) => (
      [plot.left - own.left + x * plot.width, plot.bottom - own.top - y * plot.height]));
  }

  nearest(event) {
    const own = this.element.getBoundingClientRect();
    const distances = this.places().map(([x, y]) => Math.hypot(
      this.reach.includes("x") ? own.left + x - event.clientX : 0,
      this.reach.includes("y") ? own.top + y - event.clientY : 0));
    return distances.indexOf(Math.min(...distances));
  }

  show(index) {
    this.index = clamp(index, 0, this.marks.length - 1);
    const places = this.places();
    const [x, y] = places[this.index];
    // Series may lie on top of each other.
    const hidden = this.reach !== "xy" ? [] : this.marks.filter((_, other) => (
      other !== this.index && Math.hypot(places[other][0] - x, places[other][1] - y) < COINCIDING_PIXELS));
    const rows = [this.marks[this.index], ...hidden].slice(0, 8).map(([, , heading, figure, note]) => (
      make("p", {}, make("small", {}, heading), make("b", {}, figure), " ", note)));
    this.tip.show(x, y, ...rows);
    this.ring.hidden = false;
    this.ring.style.cssText = `left: ${x}px; top: ${y}px`;
  }

  hide() {
    this.tip.hide();
    this.ring.hidden = true;
  }

  pick() {
    if (this.index >= 0) this.element.dispatchEvent(new CustomEvent("pick", { detail: this.index, bubbles: true }));
  }
}
