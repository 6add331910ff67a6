// A box of a flame graph finds its children only when they are drawn, so depth costs nothing.

const ROOT_FRAME = { name: "all", fullName: "Everything", kind: "runtime" };
/** A box takes the colour of a holder that has this much of it. */
const COLOURING_SHARE = 0.6;

class Box {
  /** `shape` has lists by site, and frameAt(site, depth). */
  constructor(shape, sites, frame = ROOT_FRAME, parent = null) {
    Object.assign(this, { shape, sites, frame, parent, depth: parent ? parent.depth + 1 : 0 });
    this.width = this.sum(shape.widths);
    this.change = shape.base ? this.sum(shape.amounts) - this.sum(shape.base) : 0;
  }

  sum(amounts) {
    let total = 0;
    for (const site of this.sites) total += amounts[site];
    return total;
  }

  /** Widest first. */
  get children() {
    if (this.found) return this.found;
    const groups = new Map();
    for (const site of this.sites) {
      const frame = this.shape.frameAt(site, this.depth);
      if (frame && !groups.get(frame)?.push(site)) groups.set(frame, [site]);
    }
    this.found = [...groups].map(([frame, sites]) => new Box(this.shape, sites, frame, this));
    return this.found.sort((a, b) => b.width - a.width);
  }

  /** The frames that lead to it, without the root's. */
  get path() {
    return this.parent ? [...this.parent.path, this.frame] : [];
  }

  /** The box at the end of a path, or as near to it as there is one. */
  follow(path) {
    let box = this;
    for (const frame of path) {
      const child = box.children.find((one) => one.frame === frame);
      if (!child) break;
      box = child;
    }
    return box;
  }

  /** Its place in the palette, or -1. */
  get colour() {
    const { colours, widths } = this.shape;
    if (!colours || !this.parent) return -1;
    const sums = new Float64Array(PALETTE_SIZE);
    for (const site of this.sites) if (colours[site] >= 0) sums[colours[site]] += widths[site];
    return sums.findIndex((sum) => sum >= this.width * COLOURING_SHARE);
  }
}

/** Each stack of a difference counts with its larger side, so what has vanished can still be seen. */
function largerSides(amounts, base, pathOf) {
  const keys = Array.from(amounts, (_, site) => pathOf(site).map((frame) => frame.id).join());
  const changes = new Map();
  keys.forEach((key, site) => changes.set(key, (changes.get(key) ?? 0) + amounts[site] - base[site]));
  return amounts.map((amount, site) => (changes.get(keys[site]) >= 0 ? amount : base[site]));
}

/** `rootOf` may give a frame to put above a site's own, such as its thread. */
function rootBox({ amounts, base, colours, rootOf }, pathOf, isInverted) {
  const widths = base ? largerSides(amounts, base, pathOf) : amounts;
  const frameAt = (site, depth) => {
    if (rootOf && depth-- === 0) return rootOf(site);
    const path = pathOf(site);
    return path[isInverted ? path.length - 1 - depth : depth];
  };
  const sites = [];
  amounts.forEach((amount, site) => (amount > 0 || base?.[site] > 0) && sites.push(site));
  return new Box({ amounts, base, widths, colours, frameAt }, sites);
}
