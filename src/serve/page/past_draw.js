// The answer of api/past as elements. As in live_draw.js, its text never becomes markup.

const DAY = 86400e3; // times here are in milliseconds

export function clockTime(time, length = Infinity) {
  const day = length > DAY / 2 ? { month: "short", day: "numeric" } : {};
  const second = length < 1800e3 || length === Infinity ? { second: "2-digit" } : {};
  const parts = { ...day, hour: "2-digit", minute: "2-digit", ...second, hourCycle: "h23" };
  return new Date(time).toLocaleString(undefined, parts);
}

// From the middle of the first step to that of the last, as drawChart spreads them.
export function chartSpan(past) {
  const step = past.step_seconds * 1000;
  const first = Date.parse(past.start_time) + step / 2;
  return { first, length: step * ((past.gpus[0]?.util_percent.length ?? 1) - 1) };
}

function drawPastTrend(gpu, trend, view) {
  const points = gpu[trend.key];
  const readings = points.filter(known);
  const isPeak = trend.tone === "memory";
  const headline = !readings.length
    ? "no readings"
    : isPeak
      ? `peak ${trend.word(Math.max(...readings))}`
      : `mean ${trend.word(mean(readings))}`;
  const { first, length } = chartSpan(view.past);
  return make(
    "figure",
    { class: trend.tone },
    make(
      "figcaption",
      { class: "line" },
      trend.label,
      make("b", { "data-headline": headline }, headline),
    ),
    make(
      "div",
      { class: "plot", "data-trend": trend.key, "data-row": String(view.past.gpus.indexOf(gpu)) },
      drawChart(points, trend.top ? gpu[trend.top] : 100),
    ),
    make(
      "div",
      { class: "line faint" },
      [0, 0.5, 1].map((part) => make("span", {}, clockTime(first + part * length, length))),
    ),
  );
}

function drawPastGpu(gpu, view) {
  const spansHosts = view.past.gpus.some(({ host }) => host !== gpu.host);
  return make(
    "div",
    { class: "row" },
    make(
      "h3",
      {},
      `${spansHosts ? `${gpu.host}:` : ""}${gpu.gpu} `,
      make("span", { class: "faint" }, (gpu.name ?? "").replace(/^NVIDIA /, "")),
    ),
    TRENDS.map((trend) => drawPastTrend(gpu, trend, view)),
  );
}

// NaN if it goes on, or ended within a gap in the history.
function exactEnd({ end_time, last_seen_time }) {
  const [end, last] = [end_time, last_seen_time].map(Date.parse);
  return end - last <= 60e3 ? end : NaN;
}

// What came after a period that is over has not been read.
function endOf(subject, view, goesOn) {
  if (exactEnd(subject)) return clockTime(exactEnd(subject));
  const isOpen = !subject.end_time && !view.canGoBack;
  return isOpen ? goesOn : `after ${clockTime(Date.parse(subject.last_seen_time))}`;
}

function drawList(id, title, titles, rows, leftOut) {
  const drawRow = (cells, tag) =>
    make(
      "tr",
      {},
      Object.values(titles).map((kind, column) => make(tag, { class: kind }, cells[column])),
    );
  return [
    make("h2", {}, title),
    make(
      "div",
      { id, class: "card scroll" },
      rows.length &&
        make(
          "table",
          {},
          drawRow(Object.keys(titles), "th"),
          rows.map((cells) => drawRow(cells, "td")),
        ),
      !rows.length && make("p", { class: "faint" }, "None in this period."),
      leftOut && make("p", { class: "faint" }, `${leftOut} more are left out. Zoom in for them.`),
    ),
  ];
}

const drawOpener = (list, position, text) =>
  make("button", { type: "button", class: "link", [`data-${list}`]: String(position) }, text);

function drawPastJobs(view) {
  const { past } = view;
  const rows = past.jobs.map((job, position) => {
    const start = Date.parse(job.start_time ?? job.first_seen_time);
    return [
      drawOpener("job", position, job.id),
      job.user,
      job.gpus ?? String(job.gpu_count),
      clockTime(start),
      endOf(job, view, "running"),
      elapsed(((exactEnd(job) || Date.parse(job.last_seen_time)) - start) / 1000),
      reading(job, "gpu_memory_bytes", bytes),
      [job.name, job.container && `in ${job.container}`].filter(Boolean).join(" "),
    ];
  });
  const titles = {
    Job: "",
    User: "",
    "On GPUs": "optional",
    Started: "optional",
    Ended: "",
    Time: "number optional",
    "Last held": "number optional",
    Name: "rest",
  };
  return drawList("past-jobs", "Jobs", titles, rows, past.jobs_left_out);
}

function drawPastFindings(view) {
  const { past, isCluster } = view;
  const tones = { critical: "bad", warning: "flagged", notice: "faint" };
  const rows = past.findings.map((finding, position) => [
    clockTime(Date.parse(finding.first_seen_time)),
    endOf(finding, view, "not yet"),
    make("span", { class: tones[finding.severity] }, finding.severity),
    [
      `${isCluster ? `${finding.host}: ` : ""}${finding.message} `,
      drawOpener("finding", position, "Report"),
    ],
  ]);
  const titles = { Began: "", Ended: "", Severity: "optional", Finding: "reason wide" };
  return drawList("past-findings", "Findings", titles, rows, past.findings_left_out);
}

export function drawPast(view) {
  const { past, trouble } = view;
  const notice = (kind, text) => make("p", { class: `notice ${kind}` }, text);
  if (!past) return make("div", {}, notice(trouble ? "urgent" : "faint", trouble || "Reading…"));
  const [since, until] = [past.since, past.until].map(Date.parse);
  return make(
    "div",
    {},
    make(
      "div",
      { class: "heading" },
      make("h2", {}, `${clockTime(since)} to ${clockTime(until)}`),
      view.canGoBack
        ? make("button", { type: "button", id: "zoom-out" }, "Zoom out")
        : make("small", {}, "Drag across a chart to zoom in."),
    ),
    trouble && notice("urgent", trouble),
    past.demo && notice("faint", "DEMO: this history has made-up data."),
    past.trouble && notice("urgent", `The history is not being written: ${past.trouble}.`),
    !past.complete &&
      notice("faint", `Reading the history, the newest first: ${percent(past.read_percent)}.`),
    make(
      "div",
      { id: "charts", class: "card" },
      past.gpus.map((gpu) => drawPastGpu(gpu, view)),
      !past.gpus.length && past.complete && make("p", { class: "row" }, "Nothing was recorded."),
    ),
    past.gpus_left_out &&
      make("small", {}, `${past.gpus_left_out} more GPUs are shown when you open their host.`),
    drawPastJobs(view),
    drawPastFindings(view),
  );
}
