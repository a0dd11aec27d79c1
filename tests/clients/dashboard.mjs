// Uses the dashboard in Chromium as a person would, and prints what it saw as JSON.
// Arguments: the browser, the dashboard's link, the name of a visit, and a folder for screenshots.
import { createRequire } from "node:module";

/** @type {typeof import("playwright-core")} */
const { chromium } = createRequire(`${process.cwd()}/`)("playwright-core");
const [executablePath, link, visit, pictures] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, args: ["--disable-quic", "--disable-gpu"] });
const page = await browser.newPage({ viewport: { width: 1280, height: 640 } });
/** @type {string[]} */
const errors = [];
page.on("pageerror", (error) => errors.push(error.message));
page.on("dialog", (dialog) => dialog.accept());
page.setDefaultTimeout(60_000);

/** @type {(name: string) => Promise<unknown>} */
const picture = (name) => page.screenshot({ path: `${pictures}/${name}.png` });
/** @type {(selector: string, text: string) => Promise<string>} */
const seen = (selector, text) => page.locator(selector, { hasText: text }).innerText();

/** Reaches a control with Tab alone, and works it. @type {(name: string, key?: string) => Promise<void>} */
async function press(name, key = "Enter") {
  await page.getByText(name).first().waitFor();
  for (let step = 0; step < 200; step += 1) {
    await page.keyboard.press("Tab");
    const label = await page.evaluate(() => (document.activeElement?.closest("a, button, label")?.textContent ?? "").trim());
    if (label.startsWith(name)) return page.keyboard.press(key);
  }
  throw new Error(`the keyboard does not reach "${name}"`);
}

/** @type {Record<string, () => Promise<object>>} */
const visits = {
  async empty() {
    await page.goto(link.split("#")[0]);
    const locked = await seen("#notice", "token");
    await page.goto(link);
    const jobs = await seen("#job-list", "No jobs");
    await press("Memory");
    const memory = await seen("#passages", "No notes");
    await picture("empty");
    return { locked, jobs, memory, address: page.url() };
  },

  async jobs() {
    await page.goto(link);
    await page.getByText("Which colour?").waitFor();
    await picture("question");
    await press("Red", "ArrowDown");
    await press("Answer");
    await press("Allow once");
    await page.getByText("Painted").waitFor();
    const answered = await page.locator("#job").innerText();
    const markup = await page.locator("main img, main script").count();
    await press("Round invoice");
    const delegated = await seen("#job", "The check passed");
    await picture("jobs");
    return { answered, markup, delegated, list: await page.locator("#job-list").innerText() };
  },

  async held() {
    await page.goto(link);
    const before = await seen("#job-list", "held");
    const details = [];
    for (const title of ["Pass and wait", "Fail the check"]) {
      await press(title);
      details.push(await seen("#job:has(button:text('Apply'))", title));
      await picture("held");
      await press("Apply the changes");
      await seen("#job:has(button:text('Undo'))", title);
    }
    await page.locator("#job-list", { hasText: "held" }).waitFor({ state: "detached" });
    return { before, details };
  },

  async memory() {
    await page.emulateMedia({ colorScheme: "dark" });
    await page.goto(link);
    await press("Memory");
    const overview = await seen("#overview", "Stale files");
    await picture("memory");
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const backgrounds = [await background()];
    await press("Switch theme");
    backgrounds.push(await background());
    await page.getByRole("searchbox").fill("when do we ship");
    await page.keyboard.press("Enter");
    await page.getByText("Best matches").waitFor();
    const best = await page.locator(".passage").first().innerText();
    const markup = await page.locator("main img, main script").count();
    await press("Forget");
    await page.getByText("Tuesdays").waitFor({ state: "detached" });
    return { overview, backgrounds, best, markup };
  },
};

try {
  console.log(JSON.stringify({ ...(await visits[visit]()), errors }));
} finally {
  await browser.close();
}
