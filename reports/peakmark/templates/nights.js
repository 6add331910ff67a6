// A point of a history opens that night's comparison with the night before.

class Nights {
  constructor(article) {
    this.article = article;
    this.nights = [...article.querySelectorAll(".nights li")].reverse();
    this.title = make("h2");
    this.body = make("div");
    this.earlier = make("button", { onclick: () => this.open(this.index - 1) }, "← Earlier");
    this.later = make("button", { onclick: () => this.open(this.index + 1) }, "Later →");
    const close = make("button", { onclick: () => this.dialog.close(), autofocus: true }, "Close");
    this.dialog = article.appendChild(make("dialog", { className: "night", ariaLabel: "A night's comparison" },
      make("div", { className: "controls" }, this.title, this.earlier, this.later, close), this.body));
    for (const series of article.querySelectorAll(".series")) {
      series.addEventListener("pick", (event) => this.open(event.detail));
    }
    this.nights.forEach((night, index) => {
      night.querySelector("button").onclick = () => this.open(index);
    });
  }

  /** Of the series that have a chart. */
  mediansOf(index) {
    const row = (tag, texts, textCount) => make("tr", {}, ...texts.map((text, column) => (
      make(tag, { className: column < textCount ? "text wraps" : "" }, text))));
    const rows = [...this.article.querySelectorAll(".series [data-marks]")].map((chart) => {
      const marks = JSON.parse(chart.dataset.marks);
      const [, , , figure, change] = marks[index];
      const name = chart.parentElement.querySelector("figcaption").textContent;
      return make("tbody", {}, row("td", [name, marks[index - 1]?.[3] ?? "", figure, change], 1));
    });
    const head = make("thead", {}, row("th", ["Median", "Night before", "This night", "Change"], 1));
    return make("div", { className: "scrolls" }, make("table", { className: "medians" }, head, ...rows));
  }

  open(index) {
    this.index = index;
    const night = this.nights[index];
    const { label, command } = night.dataset;
    const before = this.nights[index - 1];
    this.title.textContent = before ? `${label}, against ${before.dataset.label}` : label;
    const comparison = night.querySelector("template")?.content.cloneNode(true);
    this.body.replaceChildren(comparison ?? this.mediansOf(index));
    if (!comparison && command) {
      this.body.append(make("p", { className: "step" }, "For verdicts and stacks: ", make("code", {}, command)));
    }
    this.earlier.disabled = index === 0;
    this.later.disabled = index === this.nights.length - 1;
    if (!this.dialog.open) this.dialog.showModal();
    bringToLife(this.body);
  }
}
