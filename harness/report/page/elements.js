// Elements and colours. Text only ever becomes a text node.

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {(Node|string)[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const child of children) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node|string)[]} children
 */
function html(tag, attributes = {}, children = []) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {(Node|string)[]} children
 */
function svg(tag, attributes = {}, children = []) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}



/** @param {number} value */
function rounded(value) { return String(Number(value.toPrecision(4))); }

/**
 * Viridis, which reads the same to the colour-blind and in grey.
 * @param {number} share From 0 to 1.
 */
function heatColour(share) {
  const stops = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
  const at = Math.min(Math.max(share, 0), 0.9999) * (stops.length - 1);
  const below = Math.floor(at);
  return stops[below].map(
      (part, i) => Math.round(part + (stops[below + 1][i] - part) * (at - below)));
}
