// The sites of flame_json.cpp: their stacks, their owners and what they held over time.

const FOLDED_FRAME = {
  name: "smaller calls", fullName: "Smaller calls, folded away to keep the page small", kind: "rest",
};
const NATIVE_FRAME = { name: "[no Python frame]", kind: "runtime" };

/** Which frames each choice shows. */
const FRAME_CHOICES = {
  Python: (frame) => frame.isPython || frame.name.startsWith("["),
  "No runtime": (frame) => frame.kind !== "runtime",
  "All frames": () => true,
};

function frameOf([kind, isPython, name, fullName, place, source], id) {
  const searched = `${name} ${fullName} ${place} ${source}`.toLowerCase();
  // A script's top level is better known by its line.
  if (name === "<module>" && place) return { id, kind, isPython, name: place, source, searched };
  return { id, kind, isPython, name, fullName, place, source, searched };
}

class Sites {
  constructor(data) {
    this.data = data;
    this.count = data.sites.count;
    this.frames = data.frames.map(frameOf);
    for (const part of ["call", "line", "process", "thread"]) this[part] = this.column(data.sites[part], Int32Array);
    this.paths = new Map();
  }

  /** A list with an item for each site. Its zeros at the end were left out. */
  column(items = [], Type = Float64Array) {
    const column = new Type(this.count);
    column.set(items);
    return column;
  }

  /** A function that gives a site's frames, outermost first. There is always one. */
  pathsFor(choice) {
    const { calls } = this.data;
    const frameAt = (call) => this.frames[calls[2 * call + 1]] ?? FOLDED_FRAME;
    const isShown = this.frames.map(FRAME_CHOICES[choice]);
    if (!this.paths.has(choice)) this.paths.set(choice, new Array(this.count));
    const paths = this.paths.get(choice);
    const pathOf = (site) => {
      const path = [];
      for (let call = this.call[site]; call > 0; call -= calls[2 * call]) {
        if (isShown[calls[2 * call + 1]] ?? true) path.push(frameAt(call));
      }
      if (path.length > 0) return path.reverse();
      return [choice === "Python" ? NATIVE_FRAME : frameAt(this.call[site])];
    };
    return (site) => (paths[site] ??= pathOf(site));
  }

  /** What each site held at a moment. */
  heldAt(tracks, moment) {
    const amounts = this.column();
    for (const { site, steps } of tracks) {
      for (let i = 0; i < steps.length && steps[i] <= moment; i += 2) amounts[site] += steps[i + 1];
    }
    return amounts;
  }

  /** For each line, process or thread that has a track, what it held at every moment. */
  overTime(tracks, part) {
    const series = new Map();
    for (const { site, steps } of tracks) {
      const key = this[part][site];
      if (!series.has(key)) series.set(key, new Float64Array(this.data.moments.length));
      const gains = series.get(key);
      for (let i = 0; i < steps.length; i += 2) gains[steps[i]] += steps[i + 1];
    }
    for (const values of series.values()) {
      for (let moment = 1; moment < values.length; moment++) values[moment] += values[moment - 1];
    }
    return series;
  }

  /** The sum for each line, process or thread, of the sites that are wanted. Largest first. */
  totals(amounts, part, isWanted = () => true) {
    const totals = new Map();
    amounts.forEach((amount, site) => {
      if (amount !== 0 && isWanted(site)) totals.set(this[part][site], (totals.get(this[part][site]) ?? 0) + amount);
    });
    return [...totals].filter(([, total]) => total !== 0).sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  }

  processName(index) {
    const process = this.data.processes[index];
    if (!process) return "smaller processes";
    return process.pid === 0 ? "several processes" : `${process.name} (pid ${process.pid})`;
  }

  threadName(index) {
    const name = this.data.threads[index];
    return name === undefined ? "smaller threads" : name || "threads with no name";
  }
}
