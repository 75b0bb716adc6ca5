// Asks for the past, zooms into it, and opens reports. The address holds the period, so that it can
// be passed on.

const REFRESH_PAUSE = 15; // seconds
const LAST_MINUTES = 600e3; // milliseconds, as are the next two
const MARGIN = 5e3;
const SHORTEST_ZOOM = 20e3;
const LEAST_DRAG = 6; // pixels

const pastView = { past: null, trouble: "", request: null, timer: 0, drag: null, report: null };
const stamp = (time) => new Date(time).toISOString();

function periodOnShow() {
  const given = [...new URLSearchParams(location.search)];
  return Object.fromEntries(given.filter(([name]) => ["since", "until"].includes(name)));
}

function renderPast() {
  const view = { ...pastView, isCluster: state.isCluster, canGoBack: periodOnShow().until };
  patchChildren(byId("past"), [drawPast(view)]);
}

async function loadPast() {
  clearTimeout(pastView.timer);
  pastView.request?.abort();
  const period = periodOnShow();
  if (!period.since || document.hidden) return;
  const request = new AbortController();
  const host = location.hash ? { host: decodeURIComponent(location.hash.slice(1)) } : {};
  pastView.request = request;
  try {
    const query = new URLSearchParams({ ...period, ...host });
    pastView.past = await (await ask(`past?${query}`, request.signal)).json();
    pastView.trouble = "";
  } catch (error) {
    if (request.signal.aborted) return;
    pastView.trouble = `The past cannot be read: ${error.reason ?? "the server does not answer"}.`;
  }
  if (!pastView.drag) renderPast();
  const pause = pastView.trouble ? RETRY_PAUSE : pastView.past.complete ? REFRESH_PAUSE : 0;
  if (pause < REFRESH_PAUSE || !period.until) pastView.timer = setTimeout(loadPast, pause * 1000);
}

function showPeriod() {
  const { since = "", until } = periodOnShow();
  byId("past").hidden = !since;
  byId("present").hidden = Boolean(since);
  for (const button of byId("periods").children) {
    button.setAttribute("aria-pressed", !until && button.dataset.period === since);
  }
  Object.assign(pastView, { past: null, trouble: "" });
  render();
  renderPast();
  loadPast();
}

function goTo(period) {
  const query = period.since ? `?${new URLSearchParams(period)}` : "";
  history.pushState(
    { isZoomed: Boolean(period.until) },
    "",
    location.pathname + query + location.hash,
  );
  showPeriod();
}

function zoomOut() {
  if (history.state?.isZoomed) return history.back();
  const [since, until] = [pastView.past.since, pastView.past.until].map(Date.parse);
  const length = until - since;
  goTo({ since: stamp(since - length), until: stamp(Math.min(until + length, Date.now())) });
}

function shareAlong(plot, x) {
  const box = plot.getBoundingClientRect();
  return Math.min(1, Math.max(0, (x - box.left) / box.width));
}

function markDrag(from, to) {
  byId("past").style.setProperty("--from", `${100 * Math.min(from, to)}%`);
  byId("past").style.setProperty("--width", `${100 * Math.abs(to - from)}%`);
}

function endDrag(event) {
  const { drag } = pastView;
  pastView.drag = null;
  markDrag(0, 0);
  if (!drag || event.type !== "pointerup" || Math.abs(event.clientX - drag.x) < LEAST_DRAG) return;
  const { first, length } = chartSpan(pastView.past);
  const [one, other] = [drag.x, event.clientX].map(
    (x) => first + length * shareAlong(drag.plot, x),
  );
  const half = Math.max(Math.abs(other - one), SHORTEST_ZOOM) / 2;
  goTo({ since: stamp((one + other) / 2 - half), until: stamp((one + other) / 2 + half) });
}

// A chart's headline gives way to the reading under the pointer.
function showReading(plot, x) {
  const points = pastView.past.gpus[plot.dataset.row][plot.dataset.trend];
  const step = Math.round(shareAlong(plot, x) * (points.length - 1));
  const { first, length } = chartSpan(pastView.past);
  const time = clockTime(first + step * pastView.past.step_seconds * 1000, length);
  const { word } = TRENDS.find(({ key }) => key === plot.dataset.trend);
  const text = known(points[step]) ? word(points[step]) : "no reading";
  plot.parentNode.querySelector("b").textContent = `${text} at ${time}`;
}

// Each page gets a new frame, since a frame's changes would count as steps for the Back button.
function frameReport(page) {
  const old = byId("report").querySelector("iframe");
  old.replaceWith(Object.assign(old.cloneNode(), { srcdoc: page }));
}

async function showReport(part) {
  const { report } = pastView;
  report.request?.abort();
  if (!part) return byId("report").close();
  const request = new AbortController();
  const since = part === "end" ? Math.max(report.since, report.until - LAST_MINUTES) : report.since;
  const period = { since: stamp(since), until: stamp(report.until) };
  report.request = request;
  for (const button of byId("report").querySelectorAll("button")) {
    button.setAttribute("aria-pressed", button.dataset.part === part);
  }
  frameReport("");
  byId("report-state").textContent = "Reading…";
  try {
    const query = new URLSearchParams({ ...report.filter, ...period });
    frameReport(await (await ask(`report?${query}`, request.signal)).text());
    byId("report-state").textContent = "";
  } catch (error) {
    if (!request.signal.aborted)
      byId("report-state").textContent = error.reason ?? "The server does not answer.";
  }
}

// A finding's report has the minutes that led to it, and is of the machine if it names no job.
function openReport({ job, finding }) {
  const subject = job ?? finding;
  const id = job ? job.id : (finding.job_id ?? (known(finding.pid) && `pid:${finding.pid}`));
  const first = Date.parse(job?.start_time ?? subject.first_seen_time);
  const last = Date.parse(subject.last_seen_time);
  pastView.report = {
    filter: { ...(id && { job: id }), ...(job?.user && { user: job.user }) },
    since: first - (job ? MARGIN : LAST_MINUTES),
    until: last + Math.max(MARGIN, 2000 * state.interval),
  };
  byId("report").querySelector("button").textContent = job ? "Whole job" : "Whole finding";
  byId("report").showModal();
  showReport("all");
}

byId("periods").addEventListener("click", ({ target }) => {
  if ("period" in target.dataset) goTo({ since: target.dataset.period });
});
byId("past").addEventListener("click", ({ target }) => {
  const { job, finding } = target.dataset;
  if (target.id === "zoom-out") zoomOut();
  if (job || finding)
    openReport({ job: pastView.past.jobs[job], finding: pastView.past.findings[finding] });
});
byId("past").addEventListener("pointerdown", (event) => {
  const plot = event.target.closest(".plot");
  pastView.drag = plot && event.button === 0 ? { plot, x: event.clientX } : null;
});
byId("past").addEventListener("pointerout", ({ target }) => {
  const headline = target.closest("figure")?.querySelector("b");
  if (headline) headline.textContent = headline.dataset.headline;
});
addEventListener("pointermove", ({ target, clientX }) => {
  const { drag } = pastView;
  const plot = drag?.plot ?? target.closest?.(".plot");
  if (drag) markDrag(shareAlong(plot, drag.x), shareAlong(plot, clientX));
  if (plot && pastView.past) showReading(plot, clientX);
});
addEventListener("pointerup", endDrag);
addEventListener("pointercancel", endDrag);
byId("report").addEventListener("click", ({ target }) => {
  if ("part" in target.dataset) showReport(target.dataset.part);
});
byId("report").addEventListener("close", () => pastView.report.request?.abort());
byId("login").addEventListener("submit", showPeriod);
addEventListener("popstate", showPeriod);
document.addEventListener("visibilitychange", loadPast);
showPeriod();
