"use strict";
// What all the page's scripts share.

/** Users' text only ever enters the page as text, here or through D3's text(). */
function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function dataOf(element) {
  return JSON.parse(element.querySelector(":scope > script").textContent);
}

/** A select with a label. It hides itself while there is nothing to choose. */
function makeMenu(label, options, onchange) {
  const menu = make("select", { ariaLabel: label }, ...options.map(([text]) => make("option", {}, text)));
  menu.onchange = () => onchange(options[menu.selectedIndex][1]);
  return make("label", { hidden: options.length < 2 }, label, menu);
}

/** Buttons of which one is pressed. */
class Tabs {
  constructor(label, titles, onchange) {
    this.element = make("div", { className: "tabs", role: "group", ariaLabel: label },
      ...titles.map((title) => make("button", { onclick: () => onchange(title) }, title)));
  }

  press(title) {
    for (const button of this.element.children) button.ariaPressed = String(button.textContent === title);
  }
}

/** Calls `draw` when the element gets another width, as when it comes into view. */
function onResize(element, draw) {
  let width = element.clientWidth;
  // Drawing changes the height, which must not happen while the browser is still measuring.
  new ResizeObserver(() => requestAnimationFrame(() => {
    if (element.clientWidth === width) return;
    width = element.clientWidth;
    draw();
  })).observe(element);
}

/** Runs the action for a key, if there is one. An action that gives false leaves the key alone. */
function onKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.altKey || event.metaKey || !Object.hasOwn(actions, event.key)) return;
    if (actions[event.key](event) !== false) event.preventDefault();
  });
}

function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

/** The figures under the pointer. It lies in `parent`, which must be positioned. */
class Tip {
  constructor(parent) {
    this.element = parent.appendChild(make("div", { className: "tip", hidden: true, role: "status" }));
  }

  /** Beside a point of the parent, on the side that has more room. */
  show(x, y, ...children) {
    const { element } = this;
    element.replaceChildren(...children);
    element.hidden = false;
    const { clientWidth, clientHeight } = element.parentElement;
    const left = x > clientWidth / 2 ? x - element.offsetWidth - 14 : x + 14;
    element.style.left = `${clamp(left, 0, clientWidth - element.offsetWidth)}px`;
    element.style.top = `${clamp(y - element.offsetHeight / 2, 0, clientHeight - element.offsetHeight)}px`;
  }

  hide() {
    this.element.hidden = true;
  }
}
