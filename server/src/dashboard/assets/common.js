// What both views use: elements, requests and notices.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * Strings become text nodes, so stored text is never read as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children) if (child) made.append(child);
  return made;
}

/** @type {(id: string) => HTMLElement} */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(text: string) => HTMLElement} */
export const quiet = (text) => element("p", { className: "quiet" }, text);

/** @type {(pairs: [string, Child][]) => HTMLElement} */
export const facts = (pairs) =>
  element("dl", {}, ...pairs.flatMap(([name, value]) => (value ? [element("dt", {}, name), element("dd", {}, value)] : [])));

/** @type {(label: string, action: () => Promise<unknown>) => HTMLButtonElement} */
export const button = (label, action) => element("button", { type: "button", onclick: () => attempt(action) }, label);

/** @type {WeakMap<HTMLElement, string>} */
const shown = new WeakMap();

/**
 * Draws only when `data` has changed, and keeps the keyboard's place by id.
 * @type {(container: HTMLElement, data: unknown, draw: () => Child[]) => void}
 */
export function show(container, data, draw) {
  const key = JSON.stringify(data);
  if (shown.get(container) === key) return;
  shown.set(container, key);
  const focused = container.contains(document.activeElement) && document.activeElement?.id;
  container.replaceChildren(...draw().flatMap((child) => (child ? [child] : [])));
  if (focused) document.getElementById(focused)?.focus();
}

/** @type {(path: string, method?: string, body?: object) => Promise<any>} */
export async function request(path, method = "GET", body) {
  const headers = { authorization: `Bearer ${sessionStorage.getItem("token")}`, "content-type": "application/json" };
  const response = await fetch(`api/${path}`, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error("The dashboard's server does not answer. Run `ocmcp dashboard` again.");
  });
  if (response.ok) return response.json();
  if (response.status === 401) throw new Error("This page has no valid token. Open the link that `ocmcp dashboard` printed.");
  if (response.status === 404) throw new Error("This build of ocmcp has no memory.");
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error?.next ? `${error.message} ${error.next}` : `The server answered ${response.status}.`);
}

/** @type {(text: string) => void} */
export function notify(text) {
  Object.assign(byId("notice"), { textContent: text, hidden: !text });
}

/** @type {(action: () => Promise<unknown>) => Promise<void>} */
export async function attempt(action) {
  notify("");
  await action().catch((/** @type {Error} */ error) => notify(error.message));
}
