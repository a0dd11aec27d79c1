// Takes the token, follows the address, and keeps the jobs fresh.

import { attempt, byId, notify } from "./common.js";
import { showJobs } from "./jobs.js";
import { showMemory } from "./memory.js";

const REFRESH_MS = 1000;

/** @type {() => string[]} */
const place = () => location.hash.slice(1).split("/");

/** @type {() => Promise<void>} */
async function navigate() {
  if (location.hash.startsWith("#token=")) {
    sessionStorage.setItem("token", decodeURIComponent(location.hash.slice("#token=".length)));
    history.replaceState(null, "", "#jobs");
  }
  const view = place()[0] === "memory" ? "memory" : "jobs";
  for (const link of document.querySelectorAll("nav a")) {
    const name = /** @type {HTMLAnchorElement} */ (link).hash.slice(1);
    link.ariaCurrent = name === view ? "page" : null;
    byId(name).hidden = name !== view;
  }
  await (view === "memory" ? showMemory() : showJobs(place()[1]));
}

/** @type {(hasFailed: boolean) => Promise<void>} */
async function refresh(hasFailed) {
  try {
    if (!document.hidden && !byId("jobs").hidden) {
      await showJobs(place()[1]);
      if (hasFailed) notify("");
      hasFailed = false;
    }
  } catch (error) {
    notify(/** @type {Error} */ (error).message);
    hasFailed = true;
  }
  setTimeout(refresh, REFRESH_MS, hasFailed);
}

const { style } = document.documentElement;
style.colorScheme = localStorage.getItem("theme") ?? "";
byId("theme").onclick = () => {
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
  localStorage.setItem("theme", style.colorScheme);
};
addEventListener("hashchange", () => attempt(navigate));
await attempt(navigate);
setTimeout(refresh, REFRESH_MS, false);
