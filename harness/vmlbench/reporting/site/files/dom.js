// Stored text only ever enters the page through these functions, as text nodes.

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...present(children));
  return node;
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...present(children));
  return node;
}

function present(children) {
  return children.flat(Infinity).filter(Boolean);
}

function block(title, text) {
  return element("div", {}, title && element("h3", {}, title), element("div", { className: "text" }, text));
}

function scrolling(...parts) {
  return element("div", { className: "scroll", tabIndex: 0 }, element("table", {}, parts));
}

function notice(...text) {
  return element("p", { className: "notice", role: "status" }, text);
}

function counted(number, noun, plural = `${noun}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
}
