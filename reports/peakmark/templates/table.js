// Tables that sort, filter and show their first rows. Each <tbody> moves as one.

const collator = new Intl.Collator("en", { numeric: true });

/** So that size=512MiB comes before size=1GiB. */
function withSizesInBytes(text) {
  return text.replace(/=([\d.]+) ?([kmgt])i?b?\b/gi, (_, number, unit) =>
    `=${Math.round(number * 1024 ** (1 + "kmgt".indexOf(unit.toLowerCase())))}`);
}

class Table {
  constructor(table) {
    this.table = table;
    this.groups = [...table.tBodies];
    this.limit = Number(table.dataset.page);
    this.words = new Map(this.groups.map((group) => [group, Table.wordsOf(group.rows[0])]));
    this.filter = make("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter rows" });
    this.count = make("output");
    this.more = make("button", { onclick: () => this.showMore() });
    this.footer = make("div", { className: "controls" }, this.more);
    table.parentElement.after(this.footer);
    if (table.classList.contains("sorts") && this.groups.length > 1) this.addControls();
    this.update();
  }

  static wordsOf(row) {
    const texts = [...row.querySelectorAll(".text")].map((cell) => cell.textContent);
    return texts.join(" ").toLowerCase().split(/\s+/);
  }

  addControls() {
    for (const header of this.table.tHead.rows[0].cells) {
      header.replaceChildren(make("button", { onclick: () => this.sortBy(header) }, header.textContent));
    }
    this.filter.oninput = () => this.update();
    const controls = make("div", { className: "controls" }, this.filter);
    if (this.groups.some((group) => group.rows.length > 1)) {
      const box = make("input", { type: "checkbox", checked: this.groups.length <= 4 });
      box.onchange = () => this.table.classList.toggle("brief", !box.checked);
      box.onchange();
      controls.append(make("label", {}, box, " Phases and counters"));
    }
    controls.append(this.count);
    this.table.parentElement.before(controls);
  }

  sortBy(header) {
    const isText = header.classList.contains("text");
    const isRising = header.ariaSort ? header.ariaSort === "descending" : isText;
    for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
    header.ariaSort = isRising ? "ascending" : "descending";
    const keys = new Map(this.groups.map((group) => {
      const cell = group.rows[0].cells[header.cellIndex];
      return [group, isText ? withSizesInBytes(cell.textContent) : cell.dataset.value];
    }));
    const compare = isText ? collator.compare : (a, b) => a - b;
    this.groups.sort((first, second) => {
      const [a, b] = [keys.get(first), keys.get(second)];
      // What was not measured is neither large nor small, so it always comes last.
      if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
      return isRising ? compare(a, b) : compare(b, a);
    });
    this.table.append(...this.groups);
    this.update();
  }

  /** A word that some row has in full must match in full, so that n=1 leaves out n=10. */
  matchingGroups() {
    let groups = this.groups;
    for (const wanted of this.filter.value.toLowerCase().split(/\s+/).filter(Boolean)) {
      const isWhole = this.groups.some((group) => this.words.get(group).includes(wanted));
      const matches = (word) => (isWhole ? word === wanted : word.includes(wanted));
      groups = groups.filter((group) => this.words.get(group).some(matches));
    }
    return groups;
  }

  showMore() {
    this.limit += 500;
    this.update();
  }

  update() {
    const matching = this.matchingGroups();
    const shown = new Set(matching.slice(0, this.limit));
    for (const group of this.groups) group.hidden = !shown.has(group);
    const rest = matching.length - shown.size;
    this.count.value = `${formatCount(shown.size)} of ${formatCount(this.groups.length)} rows`;
    this.more.textContent = rest > 500 ? `Show 500 more of ${formatCount(rest)}` : `Show ${rest} more`;
    this.footer.hidden = rest === 0;
  }
}
