function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    // The page's policy bars the style attribute, but not this.
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter((child) => child || child === 0));
  return node;
}

/** An element. A string among its children is always text, and a function among its attributes is a listener. */
export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const byId = (id) => document.getElementById(id);

export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

export const selectById = (id) => /** @type {HTMLSelectElement} */ (byId(id));

export const targetOf = (event) => /** @type {Element} */ (event.target);

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const badge = ({ tone, words }) => html("span", { class: `badge ${tone}`, title: words }, words);
