// The table under a flame graph: what each line, thread or process has of what the graph shows.

const FIRST_ROWS = 8;
const MORE_ROWS = 50;

function swatch(colour) {
  const element = make("i", { className: "swatch" });
  if (colour >= 0) element.style.setProperty("--colour", `var(--colour-${colour})`);
  return element;
}

/** What a holder had over the whole run, on a scale of its own. */
function sparkline(moments, values) {
  const x = d3.scaleLinear([0, moments.at(-1) || 1], [0, 100]);
  const y = d3.scaleLinear([0, d3.max(values) || 1], [24, 1]);
  const area = d3.area().curve(d3.curveStepAfter).x((_, moment) => x(moments[moment])).y0(24).y1(y);
  return makeSvg("svg", { class: "spark", viewBox: "0 0 100 24", preserveAspectRatio: "none", "aria-hidden": true },
    makeSvg("path", { d: area(values) }));
}

class HolderTable {
  /** `lines` are the rows that the page came with, without their figures. */
  constructor(lines) {
    this.lines = lines;
    this.limit = FIRST_ROWS;
    this.rows = make("div", { className: "sites" });
    this.more = make("button", { onclick: () => this.showMore() });
    this.element = make("div", { className: "holders" }, this.rows, make("div", { className: "controls" }, this.more));
  }

  showMore() {
    this.limit += MORE_ROWS;
    this.show(this.content);
  }

  /** `holders` are largest first. Each has an amount, a name, a colour, and may have a line's index. */
  show(content) {
    this.content = content;
    const { holders } = content;
    const open = new Set([...this.rows.querySelectorAll("[open]")].map((row) => row.dataset.name));
    this.rows.replaceChildren(...holders.slice(0, this.limit).map((holder) => this.rowOf(holder, open)));
    const rest = holders.length - this.limit;
    this.more.parentElement.hidden = rest <= 0;
    this.more.textContent = rest > MORE_ROWS ? `Show ${MORE_ROWS} more of ${formatCount(rest)}` : `Show ${rest} more`;
  }

  rowOf({ amount, name, colour, line, note, values, facts }, open) {
    const { holders, total, format, isChange, moments } = this.content;
    const row = this.lines[line]?.cloneNode(true) ?? make("details", { className: "site" },
      make("summary", {}, make("span", { className: "amount" }), make("span", { className: "who" }, make("b", {}, name))));
    Object.assign(row, { open: open.has(name) }).dataset.name = name;
    row.style.setProperty("--colour", colour >= 0 ? `var(--colour-${colour})` : "var(--neutral)");
    const bar = make("span");
    bar.style.width = `${(100 * Math.abs(amount)) / Math.abs(holders[0].amount)}%`;
    row.querySelector(".amount").replaceChildren(
      make("b", {}, isChange ? formatChange(amount, format) : format(amount)), " ",
      make("small", {}, isChange ? "" : formatShare(amount, total)), make("span", { className: "bar" }, bar));
    if (note) row.querySelector(".origin").textContent = note;
    const summary = row.querySelector("summary");
    if (values?.length > 1) summary.append(sparkline(moments, values));
    const figures = make("p", { className: "facts" });
    summary.after(figures);
    row.ontoggle = () => figures.replaceChildren(...facts().map(([title, text]) => (
      make("span", {}, make("small", {}, title), " ", make("b", {}, text), " "))));
    return row;
  }
}
