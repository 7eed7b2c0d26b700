// Elements, the tooltip and colours. Text only ever becomes a text node.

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

const tip = html('div', {id: 'tip', hidden: ''});

/**
 * @template {HTMLElement|SVGElement} T
 * @param {T} element
 * @param {(event: PointerEvent) => string} describe
 */
function onHover(element, describe) {
  element.onpointermove = (event) => {
    tip.textContent = describe(event);
    tip.hidden = false;
    tip.style.left =
        `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight)}px`;
  };
  element.onpointerleave = () => {
    tip.hidden = true;
  };
  return element;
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
