// Small builders. Users' text only ever goes in through text nodes and attributes.

const ICONS = {
  seen: "M2 12s3.6-7 10-7 10 7 10 7-3.6 7-10 7S2 12 2 12zm10-3a3 3 0 1 0 0 6 3 3 0 0 0 0-6z",
  watchlist: "M6 3h12v18l-6-4.5L6 21z",
  "not interested": "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM5.7 5.7l12.6 12.6",
  why: "M5 9.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM19 2.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zm0 14a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM7.3 11l9.4-5M7.3 13l9.4 5",
  skip: "M5 5l9 7-9 7zM19 5v14",
  add: "M12 5v14M5 12h14",
  rated: "M6 6l12 12M18 6L6 18",
};

function button({ action, label, icon = action, hint = label }, onclick) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  path.setAttribute("d", ICONS[icon]);
  svg.append(path);
  const node = make("button", "igpl-button", svg, make("span", "", label));
  Object.assign(node.dataset, { action, icon });
  return Object.assign(node, { onclick, ariaLabel: label, title: hint });
}

function link([label, href]) {
  return Object.assign(make("a", "", label), { href, target: "_blank", rel: "noreferrer" });
}

function make(tag, className = "", ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children.filter((child) => child !== false && child !== null));
  return node;
}

const short = (value) => Number(value.toPrecision(6));
// From teal round to red: the hues between turn muddy under white text.
const hue = (text) => 175 + [...text].reduce((sum, letter) => (sum * 37 + letter.codePointAt(0)) % 211, 11);
