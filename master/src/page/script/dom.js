// Builds elements, and brings the page up to date with them.
// Users' text reaches the page only as text nodes and through fillText, never as markup.

function byId(id) {
  return document.getElementById(id);
}

// A child is an element or a text.
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    made.setAttribute(name, value);
  }
  made.append(...children);
  return made;
}

// Makes an element's children look like `children`.
function show(id, ...children) {
  updateChildren(byId(id), element("div", {}, ...children));
}

// As `show`, in a section that is hidden while it has nothing to show.
function showSection(id, children) {
  show(id, ...children);
  byId(id).closest("section").hidden = children.length === 0;
}

// Nodes stay in place wherever they can. A node that is replaced or moved loses the reader's
// selection and focus, and a `details` element would close.
function updateChildren(parent, wanted) {
  const present = childrenByKey(parent);
  const coming = childrenByKey(wanted);
  for (const [key, node] of present) {
    if (!coming.has(key)) {
      node.remove();
    }
  }
  let next = parent.firstChild;
  for (const [key, model] of coming) {
    const node = present.get(key) ?? model;
    if (node !== model) {
      updateNode(node, model);
    }
    if (node === next) {
      next = next.nextSibling;
    } else {
      parent.insertBefore(node, next);
    }
  }
}

// A child is known by its `data-key`, or else by its position.
function childrenByKey(parent) {
  const children = new Map();
  for (const node of parent.childNodes) {
    const key = node.dataset?.key ?? `#${children.size}`;
    children.set(`${node.nodeName} ${key}`, node);
  }
  return children;
}

function updateNode(node, model) {
  if (node.nodeType === Node.TEXT_NODE) {
    if (node.data !== model.data) {
      node.data = model.data;
    }
    return;
  }
  for (const { name, value } of model.attributes) {
    node.setAttribute(name, value);
  }
  updateChildren(node, model);
}

// A column has a `title` and a `cell` function. Its `style` may be "figure" or "name".
// With no items, the table has no head either.
function tableRows(columns, items, keyOf) {
  if (items.length === 0) {
    return [];
  }
  const style = (column) => ({ class: column.style ?? "" });
  const head = columns.map((column) => element("th", style(column), column.title));
  const rows = items.map((item) => {
    const cells = columns.map((column) => element("td", style(column), column.cell(item)));
    return element("tr", { "data-key": keyOf(item) }, ...cells);
  });
  return [element("tr", {}, ...head), ...rows];
}
