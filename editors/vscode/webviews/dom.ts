// Builds elements. Strings become text nodes, never markup, so a document's text stays text.

type Child = Node | string | false | null | undefined;
type Attributes = Record<string, string | number>;

declare function acquireVsCodeApi(): { postMessage(message: unknown): void };

/** Starts the talk with the extension, and gives the function to send with. */
export function connect<Incoming, Outgoing>(receive: (message: Incoming) => void): (message: Outgoing) => void {
  const api = acquireVsCodeApi();
  window.addEventListener("message", (event) => receive(event.data));
  api.postMessage({ kind: "ready" });
  return (message) => api.postMessage(message);
}

export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
) {
  return filled(document.createElement(tag), attributes, children);
}

export function svg<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(label: string, title: string, press: () => void, kind = ""): HTMLButtonElement {
  const element = html("button", { title, class: kind }, label);
  element.onclick = press;
  return element;
}

export function choice(label: string, options: [number, string][], chosen: number, choose: (value: number) => void) {
  const select = html("select", {}, ...options.map(([value, text]) => html("option", { value }, text)));
  select.value = String(chosen);
  select.onchange = () => choose(Number(select.value));
  return html("label", {}, `${label} `, select);
}

function filled<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children.filter((child): child is Node | string => Boolean(child)));
  return element;
}
