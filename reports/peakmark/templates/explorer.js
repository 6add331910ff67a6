// A profile's timeline, flame graph and table, which all follow the same choices.

const PALETTE_SIZE = 12;
const MOST_BANDS = 8;
/** A holder that never has this share of the whole gets no colour. */
const LEAST_COLOURED_SHARE = 0.005;
const REQUESTED = "Requested";
const [GAINED, HIGHEST] = ["Gained", "At its highest"];

class Explorer {
  constructor(element) {
    const { flame, timeline } = dataOf(element);
    const hasTimeline = timeline.curves.length > 0 || flame?.moments.length > 0;
    if (hasTimeline) {
      this.timeline = new Timeline(timeline, flame?.moments, flame?.moments.length > 0
        ? (chosen) => this.update({ chosen, title: REQUESTED }) : undefined);
      element.querySelector(".for-timeline").prepend(this.timeline.element);
    }
    if (!flame) return void this.timeline?.show();

    this.data = flame;
    this.sites = new Sites(flame);
    this.lines = [...element.querySelector("template").content.children];
    this.roots = new Map();
    this.table = new HolderTable(this.lines);
    this.graph = new FlameGraph(this.sites, () => this.showTable());
    const titles = [...new Set(flame.views.filter((view) => (
      view.amounts.length > 0 || view.title === "Temporaries" || (view.title === REQUESTED && flame.tracks.length > 0)))
      .map((view) => view.title))];
    this.tabs = new Tabs("Measure", titles, (title) => this.update({ title, chosen: null }));
    this.spanTabs = new Tabs("Of the span", [GAINED, HIGHEST], (ofSpan) => this.update({ ofSpan }));
    this.caption = make("p", { className: "caption", role: "status" });
    const controls = make("div", { className: "controls" }, this.tabs.element, this.spanTabs.element);
    element.querySelector(".for-holders").prepend(controls, this.caption, this.graph.element, this.table.element);
    if (flame.moments.length > 0) this.timeline.controls.prepend(...this.menus());
    else controls.append(...this.menus());

    const title = flame.views.find((view) => view.is_first)?.title ?? (titles.includes(REQUESTED) ? REQUESTED : titles[0]);
    this.state = { title, memory: flame.memories[0], part: "line", only: null, chosen: null, ofSpan: GAINED };
    this.regroup({});
  }

  menus() {
    const { sites, data } = this;
    const processes = data.processes.flatMap(({ pid }, key) => (pid === 0 ? [] : [[sites.processName(key), { part: "process", key }]]));
    const threads = data.threads.map((_, key) => [sites.threadName(key), { part: "thread", key }]);
    const owners = Object.entries({ process: processes, thread: threads }).filter(([, options]) => options.length > 1);
    // What was resident is known only for the whole job, and for all kinds of memory together.
    const set = (name) => (value) => this.regroup({
      [name]: value, title: name === "memory" || this.view?.is_of_whole_job ? REQUESTED : this.state.title,
    });
    return [
      makeMenu("Memory", data.memories.map((memory) => [memory.title, memory]), set("memory")),
      makeMenu("Split by", ["line", ...owners.map(([part]) => part)].map((part) => [part, part]), set("part")),
      makeMenu("Only", [["everything", null], ...owners.flatMap(([, options]) => options)], set("only")),
    ];
  }

  nameOf(part, key) {
    if (part === "line") return this.lines[key]?.dataset.name ?? "smaller holders";
    return part === "process" ? this.sites.processName(key) : this.sites.threadName(key);
  }

  /** Memory that no line holds stays grey. */
  canHaveColour(part, key) {
    return part !== "line" || this.lines[key]?.classList.contains("of-stack");
  }

  isWanted(site) {
    const { only } = this.state;
    return !only || this.sites[only.part][site] === only.key;
  }

  /** After a change to what the timeline stacks. */
  regroup(change) {
    const { memory, part } = Object.assign(this.state, change);
    this.tracks = this.data.tracks.filter((track) => memory?.kinds.includes(track.memory) && this.isWanted(track.site));
    this.series = this.sites.overTime(this.tracks, part);
    const all = [...this.series].map(([key, values]) => ({ key, values, most: d3.max(values) }));
    const rest = new Float64Array(this.data.moments.length);
    const least = d3.max(all, (band) => band.most) * LEAST_COLOURED_SHARE;
    this.bands = [];
    for (const band of all.sort((a, b) => b.most - a.most)) {
      if (this.bands.length < MOST_BANDS && band.most > least && this.canHaveColour(part, band.key)) {
        this.bands.push({ ...band, name: this.nameOf(part, band.key), colour: this.bands.length });
      } else {
        band.values.forEach((bytes, moment) => (rest[moment] += bytes));
      }
    }
    // With the steadiest at the bottom, each band keeps most of its own shape.
    const steadiness = (band) => d3.sum(band.values) / band.most;
    const others = rest.some(Boolean) ? [{ name: "the rest", colour: -1, values: rest }] : [];
    this.timeline?.show([...this.bands.toSorted((a, b) => steadiness(b) - steadiness(a)), ...others]);
    this.update({});
  }

  /** One of the views that came with the page, for those that are wanted. */
  wholeScene(view) {
    const { sites, state: { only } } = this;
    const amounts = sites.column(view.amounts);
    const format = view.is_bytes ? formatBytes : formatCount;
    if (view.is_of_whole_job) return { amounts, format, caption: view.caption };
    // Each process peaked at a time of its own, so their peaks do not add up.
    const isOfLargest = view.pid !== null && only?.part !== "process";
    const largest = this.data.processes.findIndex((process) => process.pid === view.pid);
    const hasSeveral = this.data.processes.filter((process) => process.pid !== 0).length > 1;
    return {
      amounts: amounts.map((amount, site) => (
        this.isWanted(site) && (!isOfLargest || sites.process[site] === largest) ? amount : 0)),
      format,
      caption: view.caption + (isOfLargest && hasSeveral ? ` in ${sites.processName(largest)}, which held most` : ""),
    };
  }

  /** What was requested at a moment, or gained from one to another. */
  timedScene([from, to]) {
    const held = (moment) => this.sites.heldAt(this.tracks, moment);
    const time = (moment) => formatSeconds(this.data.moments[moment]);
    const subject = `The ${this.state.memory?.title ?? "heap"} memory that`;
    const span = `from ${time(from)} to ${time(to)}`;
    if (from === to) return { amounts: held(to), format: formatBytes, caption: `${subject} was live at ${time(to)}` };
    if (this.state.ofSpan === HIGHEST) {
      const moment = this.highestMoment(from, to);
      return { ...this.timedScene([moment, moment]), detail: `That is the highest moment ${span}.` };
    }
    const before = held(from);
    const amounts = held(to).map((amount, site) => amount - before[site]);
    return {
      amounts, format: formatBytes, isChange: true, caption: `${subject} was gained ${span}`,
      detail: `In all: ${formatChange(d3.sum(amounts), formatBytes)}. The graph has only the stacks that grew.`,
    };
  }

  highestMoment(from = 0, to = Infinity) {
    const totals = this.timeline.totals.slice(from, to + 1);
    return from + totals.indexOf(d3.max(totals));
  }

  /** The bands keep their colours, and the largest of the scene get those that are left. */
  coloursFor(amounts, part) {
    const colours = new Map(part === this.state.part ? this.bands.map((band) => [band.key, band.colour]) : []);
    const totals = this.sites.totals(amounts, part);
    for (const [key, total] of totals) {
      if (colours.size === PALETTE_SIZE || Math.abs(total / totals[0][1]) < LEAST_COLOURED_SHARE) break;
      if (!colours.has(key) && this.canHaveColour(part, key)) colours.set(key, colours.size);
    }
    return colours;
  }

  rootFor(part, key) {
    const id = `${part} ${key}`;
    if (!this.roots.has(id)) this.roots.set(id, { name: this.nameOf(part, key), kind: "own" });
    return this.roots.get(id);
  }

  update(change) {
    const { sites } = this;
    const { title, memory, only, ofSpan } = Object.assign(this.state, change);
    let { chosen } = this.state;
    this.view = chosen ? null : this.data.views.find((view) => (
      view.title === title && (title !== REQUESTED || view.memory === memory?.title)));
    if (!this.view && !chosen && this.data.moments.length > 0) chosen = [this.highestMoment(), this.highestMoment()];
    this.scene = chosen ? this.timedScene(d3.extent(chosen)) : this.wholeScene(this.view ?? this.data.views[0]);
    const { scene } = this;
    const isOfWholeJob = this.view?.is_of_whole_job;
    if (only) scene.caption += isOfWholeJob ? ", in the whole job" : `, in ${this.nameOf(only.part, only.key)}`;

    const part = (this.part = isOfWholeJob ? "line" : this.state.part);
    this.colours = this.coloursFor(scene.amounts, part);
    scene.colours = sites[part].map((key) => this.colours.get(key) ?? -1);
    if (part !== "line") scene.rootOf = (site) => this.rootFor(part, sites[part][site]);

    const isEmpty = !scene.amounts.some(Boolean);
    const detail = isEmpty ? (this.view?.amounts.length === 0 ? this.view.if_empty : "Nothing.") : scene.detail;
    this.caption.replaceChildren(make("b", {}, `${scene.caption}.`), " ", detail ?? "");
    this.graph.element.hidden = !scene.amounts.some((amount) => amount > 0);
    this.tabs.press(title);
    this.spanTabs.press(ofSpan);
    this.spanTabs.element.hidden = !chosen || chosen[0] === chosen[1];
    if (this.data.moments.length > 0) this.timeline.mark(chosen);
    this.graph.show(scene);
  }

  /** A holder's figure in every view that has one. */
  factsOf(part, key) {
    return this.data.views.filter((view) => part === "line" || !view.is_of_whole_job).flatMap((view) => {
      const { amounts, format } = this.wholeScene(view);
      const [[, total] = []] = this.sites.totals(amounts, part, (site) => this.sites[part][site] === key);
      return total ? [[view.memory ? `At the ${view.memory} peak` : view.title, format(total)]] : [];
    });
  }

  showTable() {
    const { part, scene } = this;
    const holders = this.sites.totals(scene.amounts, part, (site) => this.graph.includes(site)).map(([key, amount]) => ({
      amount,
      name: this.nameOf(part, key),
      colour: this.colours.get(key) ?? -1,
      line: part === "line" ? key : -1,
      note: part === "line" && this.view?.notes[key],
      values: part === this.state.part && this.series.get(key),
      facts: () => this.factsOf(part, key),
    }));
    this.table.show({ ...scene, holders, total: d3.sum(scene.amounts), moments: this.data.moments });
  }
}
