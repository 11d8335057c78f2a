// Strings become text nodes, and nothing here parses markup: names and messages come from users' files.

export const getElement = (id) => document.getElementById(id);

export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** Returns `text` as nodes, with its backtick-quoted parts in code elements. */
export const formatInlineCode = (text) =>
  text.split("`").map((part, index) => (index % 2 ? createElement("code", {}, part) : part));

/** Creates a collapsible section whose open state persists by `key`. */
export function createSection(key, title, subtitle, open, ...children) {
  const heading = createElement("summary", {}, createElement("span", {}, title), createElement("small", {}, subtitle));
  const section = createElement("details", { open: sectionStates.get(key) ?? open }, heading, children);
  heading.onclick = () => void sectionStates.set(key, !section.open);
  return section;
}

const sectionStates = new Map();
