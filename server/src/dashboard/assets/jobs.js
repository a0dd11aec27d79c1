// The list of jobs, one job's details, and its pending requests.

import { attempt, button, byId, element, facts, quiet, request, show } from "./common.js";

/**
 * @typedef {{ key: string, type: string, question: string, options: { label: string, description?: string }[] }} Question
 * @typedef {{ id: string, permission?: string, patterns?: string[], always?: string[], questions?: Question[] }} Input
 * @typedef {{ unexpectedFiles?: string[], changedCheckFiles?: string[], sandbox?: string, warnings?: string[], canUndo?: boolean, undone?: boolean }} Report
 * @typedef {object} Job
 * @property {string} jobId
 * @property {string} status
 * @property {string} directory
 * @property {number} createdAt
 * @property {string} [title]
 * @property {string} [outcome]
 * @property {boolean} [held] Its work is kept, and is not in the project.
 * @property {string} [model]
 * @property {string} [activity]
 * @property {{ tokens: number, cost: number }} [usage] Known once it has ended.
 * @property {{ message: string, next: string }} [error]
 * @property {{ message: string }} [retry]
 * @property {string} [text]
 * @property {string} [diff]
 * @property {Input[]} [inputs]
 * @property {Report} [report]
 * @property {{ passed: boolean, output: string }} [check]
 */

/** @type {Record<string, string>} */
const TONES = { completed: "good", failed: "bad", cancelled: "quiet", input_required: "asks" };

/** @type {(chosen?: string) => Promise<void>} */
export async function showJobs(chosen) {
  /** @type {Job[]} */
  const jobs = await request("jobs");
  const id = chosen ?? (jobs.find((job) => job.status === "input_required") ?? jobs[0])?.jobId;
  // Otherwise another job's request could take the place of the one being read.
  if (id && !chosen && !byId("jobs").hidden) history.replaceState(null, "", `#jobs/${id}`);
  show(byId("job-list"), [jobs, id], () => [
    element("h2", {}, "Jobs"),
    jobs.length ? table(jobs, id) : quiet('No jobs yet. Ask your agent to delegate something, or run: ocmcp delegate "TASK"'),
  ]);
  byId("job").hidden = !id;
  if (!id) return;
  /** @type {Job} */
  const job = await request(`jobs/${encodeURIComponent(id)}`);
  show(byId("job"), job, () => details(job));
}

/** @type {(job: Job) => HTMLElement} */
const state = (job) =>
  element(
    "span",
    { className: `state ${TONES[job.status] ?? "busy"}` },
    (job.outcome ?? job.status).toLowerCase().replaceAll("_", " "),
    job.held && element("span", { className: "asks" }, ", held"),
  );

/** @type {(job: Job) => string} */
const cost = ({ usage }) => (!usage ? "" : usage.cost ? `$${usage.cost.toFixed(4)}` : "$0");

/** @type {(jobs: Job[], chosen?: string) => HTMLElement} */
function table(jobs, chosen) {
  /** @type {(tag: "th" | "td", cells: import("./common.js").Child[]) => HTMLElement} */
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell, index) => element(tag, { className: index > 2 ? "number" : "" }, cell)));
  const rows = jobs.map((job) => {
    const link = { id: job.jobId, href: `#jobs/${job.jobId}`, ariaCurrent: job.jobId === chosen ? "true" : null };
    return row("td", [element("a", link, job.title ?? job.jobId), state(job), job.model, job.usage?.tokens.toLocaleString(), cost(job)]);
  });
  return element("table", {}, element("thead", {}, row("th", ["Task", "State", "Model", "Tokens", "Cost"])), element("tbody", {}, ...rows));
}

/** @type {(job: Job) => import("./common.js").Child[]} */
function details(job) {
  const { report, check, jobId } = job;
  /** @type {(title: string, content: import("./common.js").Child) => import("./common.js").Child[]} */
  const part = (title, content) => (content ? [element("h3", {}, title), content] : []);
  const undo = async () => {
    if (!confirm("Restore the files that this task changed?")) return;
    await request("tools/opencode_undo", "POST", { jobId });
  };
  // Landing is a job of its own, which may run the check again, so the page follows that job.
  const apply = async () => {
    const landing = await request("tools/opencode_apply", "POST", { jobId, timeoutSeconds: 0 });
    location.hash = `#jobs/${landing.jobId}`;
  };
  return [
    element("h2", {}, job.title ?? jobId),
    facts([
      ["State", state(job)],
      ["Now", job.retry ? `the provider refused: ${job.retry.message}` : job.activity],
      ["Project", element("span", { title: job.directory }, job.directory.split(/[\\/]/).pop())],
      ["Started", new Date(job.createdAt).toLocaleString()],
      ["Out of scope", report?.unexpectedFiles?.join(", ")],
      ["Changed the check", report?.changedCheckFiles?.join(", ")],
      ["Sandbox", report?.sandbox],
    ]),
    job.held && element("p", { className: "asks" }, "These changes are held, and are not in the project."),
    job.error && element("p", { className: "bad" }, job.error.message),
    ...(report?.warnings ?? []).map((warning) => element("p", { className: "asks" }, warning)),
    ...(job.inputs ?? []).map((input) => pending(jobId, input)),
    ...part("Answer", job.text && element("p", { className: "prose" }, job.text)),
    ...part(check?.passed ? "The check passed" : "The check failed", check && element("pre", { tabIndex: 0 }, check.output || (check.passed ? "Exit code 0" : "(no output)"))),
    ...part("Changes", job.diff && diff(job.diff)),
    element(
      "div",
      { className: "actions" },
      !job.usage && button("Cancel the job", () => request("tools/opencode_job_cancel", "POST", { jobId })),
      job.held && button("Apply the changes", apply),
      report?.undone ? quiet("Undone.") : report?.canUndo && button("Undo the changes", undo),
    ),
  ];
}

/** @type {(text: string) => HTMLElement} */
function diff(text) {
  const block = element("pre", { tabIndex: 0 });
  for (const line of text.trimEnd().split("\n")) {
    const className = /^(diff |index |\+\+\+ |--- |@@)/.test(line) ? "quiet" : ({ "+": "good", "-": "bad" }[line[0]] ?? "");
    block.append(element("span", { className }, `${line}\n`));
  }
  return block;
}

/** @type {(jobId: string, input: Input) => HTMLElement} */
function pending(jobId, { id, permission, patterns = [], always = [], questions }) {
  /** @type {(response: object) => Promise<unknown>} */
  const send = (response) => request("tools/opencode_job_input", "POST", { jobId, responses: [{ id, ...response }] });
  const reject = button("Reject", () => send({ reject: true }));
  const form = element("form", { className: "request" });
  if (!questions) {
    const lasting = always.length > 0 && button(`Always allow ${always.join(", ")}`, () => send({ reply: "always" }));
    form.append(
      element("p", {}, "OpenCode asks for ", element("strong", {}, permission), ` on ${patterns.join(", ")}`),
      element("div", { className: "actions" }, button("Allow once", () => send({ reply: "once" })), lasting, reject),
    );
    return form;
  }
  form.append(...questions.map(fields), element("div", { className: "actions" }, element("button", {}, "Answer"), reject));
  form.onsubmit = (event) => {
    event.preventDefault();
    const given = new FormData(form);
    // Typed words come last, and replace a single choice.
    const answers = questions.map(({ key, type }) => given.getAll(key).filter(Boolean).slice(type === "multiselect" ? 0 : -1));
    attempt(() => (answers.flat().length ? send({ answers }) : Promise.reject(new Error("Choose or type an answer first."))));
  };
  return form;
}

/** @type {(question: Question) => HTMLElement} */
function fields({ key: name, type, question, options }) {
  const choices = options.map(({ label, description }) => {
    const box = element("input", { type: type === "multiselect" ? "checkbox" : "radio", name, value: label });
    return element("label", {}, box, ` ${label} `, description !== label && element("span", { className: "quiet" }, description));
  });
  const own = element("input", { name, placeholder: "Your own answer", ariaLabel: "Your own answer" });
  return element("fieldset", {}, element("legend", {}, question), ...choices, own);
}
