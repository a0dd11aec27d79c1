// Memory's charts and health, its notes, and search.

import { attempt, button, byId, element, facts, quiet, request, show } from "./common.js";

/**
 * @typedef {{ id?: string, place?: string, project?: string, scope?: string, category: string, text: string }} Passage
 * @typedef {object} Overview
 * @property {string} project
 * @property {string} embedder
 * @property {{ place: string, bytes?: number, notes: number, pending_vectors?: number, by_category: Record<string, number>,
 *   by_project: { name: string, notes: number }[] }} stats
 * @property {{ bytes: number, files: number, stale_files: number }} [code]
 * @property {Passage[]} notes
 */

const MOST_BARS = 8;
const form = /** @type {HTMLFormElement} */ (byId("search"));
const box = /** @type {HTMLInputElement} */ (form.elements.namedItem("query"));

form.onsubmit = (event) => {
  event.preventDefault();
  attempt(showMemory);
};

/** @type {() => Promise<void>} */
export async function showMemory() {
  if (!byId("passages").hasChildNodes()) byId("passages").append(quiet("Opening memory…"));
  const query = box.value.trim();
  /** @type {{ hits: Passage[], keywordOnly?: string } | undefined} */
  const found = query ? await request(`memory/search?${new URLSearchParams({ query })}`) : undefined;
  /** @type {Overview} */
  const overview = await request("memory");
  const { stats, notes } = overview;
  show(byId("overview"), overview, () => [
    tile("Notes by category", bars(Object.entries(stats.by_category))),
    tile("Notes by project", bars(stats.by_project.map(({ name, notes }) => [name || "global", notes]))),
    tile("Health", health(overview)),
  ]);
  const passages = found?.hits ?? notes;
  const none = found ? "Nothing matches. Try other words." : 'No notes yet. Ask your agent to remember something, or run: ocmcp memory learn "TEXT"';
  show(byId("passages"), [query, passages], () => [
    element("h3", {}, found ? "Best matches" : "Newest notes, of every project"),
    found?.keywordOnly && quiet(`By keyword only: ${found.keywordOnly}`),
    ...(passages.length ? passages.map(passage) : [quiet(none)]),
  ]);
}

/** @type {(title: string, content: HTMLElement) => HTMLElement} */
const tile = (title, content) => element("section", { className: "card" }, element("h2", {}, title), content);

/** @type {(counts: [string, number][]) => HTMLElement} */
function bars(counts) {
  if (!counts.length) return quiet("Nothing to chart yet.");
  counts.sort((a, b) => b[1] - a[1]);
  const rest = counts.splice(MOST_BARS);
  if (rest.length) counts.push([`${rest.length} more`, rest.reduce((sum, [, count]) => sum + count, 0)]);
  const most = Math.max(...counts.map(([, count]) => count));
  const cells = counts.flatMap(([name, count]) => {
    const bar = element("div", { className: "bar" });
    bar.style.width = `${(100 * count) / most}%`;
    return [element("span", {}, name), bar, element("span", { className: "number" }, count.toLocaleString())];
  });
  return element("div", { className: "bars" }, ...cells);
}

/** @type {(bytes: number) => string} */
const size = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} KB` : `${(bytes / 1e6).toFixed(1)} MB`);

/** @type {(overview: Overview) => HTMLElement} */
const health = ({ project, embedder, stats, code }) =>
  facts([
    ["Notes", stats.notes.toLocaleString() + (stats.bytes ? ` (${size(stats.bytes)})` : "")],
    ["Embedder", embedder],
    ["Without vectors", stats.pending_vectors ? `${stats.pending_vectors} passages` : ""],
    [`Files of ${project}`, code ? `${code.files.toLocaleString()} (${size(code.bytes)})` : "not indexed; run: ocmcp memory index"],
    ["Stale files", code && String(code.stale_files)],
    ["Store", stats.place],
  ]);

/** @type {(passage: Passage) => HTMLElement} */
function passage({ id, place, project, category, text }) {
  const forget = async () => {
    if (!confirm("Forget this note? That cannot be undone.")) return;
    await request(`memory/notes/${id}`, "DELETE");
    await showMemory();
    box.focus();
  };
  const body = element("div", {}, quiet([category, place ? "" : project || "global", place ?? id].filter(Boolean).join(" · ")), element("p", { className: "prose" }, text));
  return element("article", { className: "passage" }, body, id && button("Forget", forget));
}
