// Builds and updates elements. Updates touch only what differs, so focus, selection and scroll survive.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function fromTemplate(id) {
  return byId(id).content.firstElementChild.cloneNode(true);
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

const drawn = new WeakMap();

/** Runs `draw` unless the node already shows this value. Returns whether it ran. */
export function whenChanged(node, value, draw) {
  const snapshot = JSON.stringify(value);
  if (drawn.get(node) === snapshot) return false;
  drawn.set(node, snapshot);
  draw();
  return true;
}

/** Only for HTML that the server rendered, which has escaped everything that anyone wrote. */
export function setHtml(node, html) {
  return whenChanged(node, html, () => (node.innerHTML = html));
}

/** Gives `parent` one child for each item, in order, keeping the children whose key is still there. */
export function reconcile(parent, items, { key, create, update }) {
  const keys = items.map((item, index) => String(key(item, index)));
  const wanted = new Set(keys);
  const kept = new Map();
  for (const child of [...parent.children]) {
    if (wanted.has(child.dataset.key)) kept.set(child.dataset.key, child);
    else child.remove();
  }
  let next = parent.firstElementChild;
  items.forEach((item, index) => {
    const child = kept.get(keys[index]) ?? create(item);
    child.dataset.key = keys[index];
    update?.(child, item);
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  });
}
