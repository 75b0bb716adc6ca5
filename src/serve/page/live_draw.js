// Snapshots as elements. Text from a snapshot only ever becomes a text node or an attribute's value.

export const HISTORY_POINTS = 300;
const MOST_ROWS = 500;
const MOST_MEMBERS = 64;
const SEVERITY_CLASSES = { critical: "urgent", warning: "", notice: "faint" };

function make(tag, attributes, ...children) {
  const node = ["svg", "path"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value) node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter((child) => child));
  return node;
}

const known = (value) => value !== null && value !== undefined;
const warns = (finding) => finding.severity !== "notice";
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const percent = (value) => `${Math.round(value)}%`;
const watts = (value) =>
  value < 1000 ? `${Math.round(value)} W` : `${(value / 1000).toFixed(1)} kW`;
const celsius = (value) => `${value}°C`;

function bytes(value) {
  if (value < 2 ** 30) return `${Math.round(value / 2 ** 20)} MiB`;
  return value < 2 ** 40
    ? `${(value / 2 ** 30).toFixed(1)} GiB`
    : `${(value / 2 ** 40).toFixed(1)} TiB`;
}

function elapsed(seconds) {
  const two = (number) => String(Math.floor(number)).padStart(2, "0");
  const hours = Math.floor(seconds / 3600);
  if (hours >= 24) return `${Math.floor(hours / 24)}d${two(hours % 24)}h`;
  return `${hours}:${two((seconds / 60) % 60)}:${two(seconds % 60)}`;
}

// As in the terminal: n/a is unsupported, ? is denied or stale, and a dash does not apply.
function reading(record, key, word = String) {
  if (known(record[key])) return word(record[key]);
  return { unsupported: "n/a", denied: "?", stale: "?" }[record.unknown?.[key]] ?? "–";
}

function partOf(record, key, wholeKey, word) {
  const whole =
    known(record[key]) && known(record[wholeKey]) ? ` of ${word(record[wholeKey])}` : "";
  return reading(record, key, word) + whole;
}

// Over the records that have the reading; "?" if none has.
function combined(records, key, word, combine = (values) => values.reduce((a, b) => a + b)) {
  const values = records.map((record) => record[key]).filter(known);
  return values.length ? word(combine(values)) : "?";
}

const mean = (values) => values.reduce((a, b) => a + b) / values.length;
const share = (part) => `--share: ${Math.min(100, Math.max(0, part || 0))}%`;
const fact = (label, text) => make("span", {}, make("span", { class: "faint" }, `${label} `), text);

const isNvidia = (gpu) => (gpu.vendor ?? "nvidia") === "nvidia";
const hasCuda = ({ gpus }) => gpus.length === 0 || isNvidia(gpus[0]);
const listsInPart = (gpu) => gpu.processes_state === "partial";
const isInUse = (gpu, processes) =>
  gpu.compute_process_count ||
  (listsInPart(gpu) && processes.some((row) => row.gpu === gpu.index && row.type?.includes("C")));
const hidesUse = (gpu) => !known(gpu.compute_process_count);

export function drawTitle(view) {
  const { shown } = view;
  const gpus = view.snapshots.flatMap((snapshot) => snapshot.gpus);
  const inUse = view.snapshots.flatMap((snapshot) =>
    snapshot.gpus.filter((gpu) => isInUse(gpu, snapshot.processes)),
  );
  const unsure = gpus.filter((gpu) => hidesUse(gpu) && !inUse.includes(gpu));
  const silent = view.snapshots.filter((snapshot) => snapshot.host.state !== "ok").length;
  const isDemo = (shown ? [shown] : view.snapshots).some((snapshot) => snapshot.source === "demo");
  const facts = shown
    ? [
        fact("driver", reading(shown.host, "driver_version")),
        hasCuda(shown) && fact("CUDA", reading(shown.host, "cuda_version")),
        fact("CPU", reading(shown.host, "cpu_percent", percent)),
        fact("RAM", partOf(shown.host, "memory_used_bytes", "memory_total_bytes", bytes)),
      ]
    : [
        silent && make("span", { class: "bad" }, `${silent} silent`),
        fact("GPUs in use", `${inUse.length} of ${gpus.length}`),
        unsure.length && make("span", { class: "flagged" }, `${unsure.length} unknown`),
        fact("utilisation", combined(gpus, "util_percent", percent, mean)),
        fact("power", combined(gpus, "power_watts", watts)),
      ];
  return make(
    "div",
    {},
    view.isCluster && shown && make("a", { href: "#" }, "‹ All hosts"),
    isDemo && make("span", { class: "demo" }, "DEMO: made-up data"),
    make("h1", {}, shown ? shown.host.name : plural(view.snapshots.length, "host")),
    facts,
  );
}

// Gaps stay gaps. Each run of readings is a line, and the area under it.
function drawChart(points, top) {
  const highest = Math.max(top || 0, ...points.filter(known)) || 1;
  const runs = [[]];
  points.forEach((value, x) => {
    if (known(value)) runs.at(-1).push([x, (100 - (100 * value) / highest).toFixed(1)]);
    else if (runs.at(-1).length) runs.push([]);
  });
  const drawn = runs.filter((run) => run.length);
  const trace = (run) => `M${run.join("L")}h0`;
  return make(
    "svg",
    { viewBox: `0 0 ${points.length - 1} 100`, preserveAspectRatio: "none", "aria-hidden": "true" },
    make("path", {
      class: "area",
      d: drawn.map((run) => `${trace(run)}V100H${run[0][0]}z`).join(""),
    }),
    make("path", { class: "trace", d: drawn.map(trace).join("") }),
  );
}

export const TRENDS = [
  { key: "util_percent", label: "Utilisation", tone: "busy", word: percent },
  {
    key: "memory_used_bytes",
    top: "memory_total_bytes",
    label: "Memory",
    tone: "memory",
    word: bytes,
  },
  { key: "power_watts", top: "power_limit_watts", label: "Power", tone: "power", word: watts },
];

const GPU_TROUBLES = {
  stale: "stale: not answering",
  lost: "lost: the driver cannot reach it",
  denied: "denied: not this server's to use",
  asleep: "asleep: left so, to save power",
};

function drawMeter(label, text, part, tone) {
  return make(
    "div",
    {},
    make("div", { class: "line" }, label, make("span", {}, text)),
    make("span", { class: `bar ${Number.isFinite(part) ? tone : "unknown"}`, style: share(part) }),
  );
}

function drawGpu(gpu, track, pointCount) {
  const drawTrend = (trend) =>
    make(
      "figure",
      { class: trend.tone },
      make(
        "figcaption",
        { class: "line" },
        trend.label,
        make("b", {}, partOf(gpu, trend.key, trend.top, trend.word)),
      ),
      drawChart(track[trend.key].slice(-pointCount), trend.top ? gpu[trend.top] : 100),
    );
  const drawInstance = (mig) =>
    drawMeter(
      make("span", {}, `${isNvidia(gpu) ? "MIG" : "Partition"} ${mig.index} ${mig.profile ?? ""}`),
      reading(mig, "memory_used_bytes", bytes),
      (100 * (mig.memory_used_bytes ?? NaN)) / mig.memory_total_bytes,
      "memory",
    );
  return make(
    "section",
    { class: "card" },
    make(
      "div",
      { class: "line" },
      make(
        "h3",
        {},
        `${gpu.index} `,
        make("span", { class: "faint" }, (gpu.name ?? "").replace(/^NVIDIA /, "")),
      ),
      make("span", {}, reading(gpu, "temperature_celsius", celsius)),
    ),
    gpu.state !== "ok" &&
      make("p", { class: gpu.state === "asleep" ? "faint" : "bad" }, GPU_TROUBLES[gpu.state]),
    TRENDS.map(drawTrend),
    gpu.mig.length && make("div", { class: "members" }, gpu.mig.map(drawInstance)),
  );
}

// The graphs widen as the history grows, so that a young server's are not nearly empty.
function drawGpus(view) {
  const { gpus, host } = view.shown;
  const tracks = gpus.map((gpu) => view.trackOf(host.name, gpu.index));
  const oldest = Math.min(
    ...tracks.map((track) => track.memory_used_bytes.findIndex(known)).filter((x) => x >= 0),
  );
  const pointCount = [60, 120].find((count) => count >= HISTORY_POINTS - oldest) ?? HISTORY_POINTS;
  const seconds = Math.round(pointCount * view.interval);
  return [
    make(
      "div",
      { class: "gpus" },
      gpus.map((gpu, position) => drawGpu(gpu, tracks[position], pointCount)),
    ),
    gpus.length &&
      make(
        "small",
        {},
        `Graphs cover the last ${seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`}.`,
      ),
  ];
}

function drawHostRow({ host, gpus, processes, findings }) {
  const cell = (kind, ...contents) => make("td", { class: kind }, ...contents);
  const name = cell(
    "",
    make("a", { href: `#${encodeURIComponent(host.name)}` }, host.name),
    findings.some(warns) && make("b", { class: "flagged" }, " !"),
  );
  if (host.state !== "ok") {
    return make("tr", {}, name, make("td", { colspan: 6, class: "bad reason" }, host.error));
  }
  const drawColumn = (gpu) =>
    make("span", {
      class: `column ${gpu.health === "faulty" || gpu.state === "stale" ? "bad" : known(gpu.util_percent) ? "busy" : "unknown"}`,
      style: share(["lost", "stale"].includes(gpu.state) ? 100 : gpu.util_percent),
      title: `GPU ${gpu.index}: ${GPU_TROUBLES[gpu.state] ?? reading(gpu, "util_percent", percent)}`,
    });
  return make(
    "tr",
    {},
    name,
    cell("", gpus.map(drawColumn)),
    cell("number", combined(gpus, "util_percent", percent, mean)),
    cell("number", combined(gpus, "memory_used_bytes", bytes)),
    cell(
      "number optional",
      combined(gpus, "temperature_celsius", celsius, (values) => Math.max(...values)),
    ),
    cell("number optional", combined(gpus, "power_watts", watts)),
    cell(
      "rest optional",
      [
        ...new Set(processes.map((process) => process.user ?? "?")),
        gpus.some(hidesUse) && (gpus.some(listsInPart) ? "partial list" : "unavailable"),
      ]
        .filter(Boolean)
        .join(", "),
    ),
  );
}

function drawHosts(view) {
  const titles = {
    Host: "",
    GPUs: "",
    Util: "number",
    Memory: "number",
    Hottest: "number optional",
    Power: "number optional",
    "Used by": "optional",
  };
  const header = make(
    "tr",
    {},
    Object.entries(titles).map(([title, kind]) => make("th", { class: kind }, title)),
  );
  return make(
    "div",
    { class: "card scroll" },
    make("table", { id: "hosts" }, header, view.snapshots.map(drawHostRow)),
  );
}

const warnsOf = (finding, host, pid) =>
  warns(finding) && finding.pid === pid && finding.host === host;

function drawJob(job, view) {
  const isFlagged = (member) =>
    view.findings.some((finding) => warnsOf(finding, member.host, member.pid));
  const members = job.members.filter(
    (member, position) => position < MOST_MEMBERS || isFlagged(member),
  );
  const drawMember = (member) =>
    drawMeter(
      make(
        "span",
        { class: isFlagged(member) && "flagged" },
        known(member.rank) ? `rank ${member.rank}` : `pid ${member.pid}`,
        make(
          "span",
          { class: "faint" },
          view.shown ? ` GPU ${member.gpu}` : ` ${member.host}:${member.gpu}`,
        ),
      ),
      reading(member, "sm_percent", percent),
      member.sm_percent,
      isFlagged(member) ? "flagged" : "busy",
    );
  const facts = [
    known(job.world_size) && plural(job.world_size, "rank"),
    plural(job.gpu_count, "GPU"),
    `${reading(job, "sm_percent", percent)} SM`,
    reading(job, "gpu_memory_bytes", bytes),
    reading(job, "run_seconds", elapsed),
  ];
  return make(
    "div",
    { class: members.length > 1 ? "card job wide" : "card job" },
    make(
      "div",
      { class: "line" },
      make("h3", {}, job.id, make("span", { class: "faint" }, ` ${job.user ?? ""}`)),
      make("span", { class: "faint" }, facts.filter(Boolean).join(" · ")),
    ),
    make(
      "div",
      { class: "members" },
      members.map(drawMember),
      members.length < job.members.length &&
        make("small", {}, `and ${job.members.length - members.length} more`),
    ),
  );
}

export function drawOverview(view) {
  const notice = (kind, ...contents) => make("div", { class: `notice ${kind}` }, ...contents);
  const caveat = (applies, word) => {
    const names = (view.shown ? [view.shown] : view.snapshots).flatMap(({ host, gpus }) =>
      gpus.filter(applies).map((gpu) => (view.shown ? gpu.index : `${host.name}:${gpu.index}`)),
    );
    return names.length && notice("faint", word(names.join(", ")));
  };
  return make(
    "div",
    {},
    make(
      "div",
      { id: "findings" },
      view.findings.map((finding) =>
        notice(
          SEVERITY_CLASSES[finding.severity],
          finding.message,
          warns(finding) && make("div", { class: "faint" }, finding.cure),
        ),
      ),
      view.shown?.host.error && !view.findings.length && notice("faint", view.shown.host.error),
      view.shown?.host.driver_notice && notice("faint", view.shown.host.driver_notice),
      caveat(
        (gpu) => hidesUse(gpu) && !listsInPart(gpu) && gpu.state === "ok",
        (names) => `The process list is unavailable for GPU ${names}.`,
      ),
      caveat(
        listsInPart,
        (names) => `The process list is partial for GPU ${names}: only root on the host sees all.`,
      ),
      caveat(
        (gpu) => gpu.util_source === "time_awake",
        (names) =>
          `Utilisation is the time awake for GPU ${names}, which reads high at light load.`,
      ),
      view.shown?.host.unresolved_count &&
        view.shown.host.pid_notice &&
        notice("faint", view.shown.host.pid_notice),
    ),
    view.shown ? drawGpus(view) : drawHosts(view),
    view.jobs.length && [
      make("h2", {}, "Jobs"),
      make(
        "div",
        { id: "jobs" },
        [...view.jobs].sort((a, b) => b.gpu_count - a.gpu_count).map((job) => drawJob(job, view)),
      ),
    ],
  );
}

export const COLUMNS = [
  { key: "host", title: "Host" },
  { key: "gpu", title: "GPU", kind: "number" },
  { key: "pid", title: "PID", kind: "number" },
  { key: "user", title: "User" },
  { key: "job_id", title: "Job", kind: "optional" },
  { key: "rank", title: "Rank", kind: "number optional" },
  { key: "sm_percent", title: "SM", kind: "number", word: percent },
  { key: "gpu_memory_bytes", title: "GPU memory", kind: "number", word: bytes },
  { key: "cpu_percent", title: "CPU", kind: "number optional", word: percent },
  { key: "rss_bytes", title: "RAM", kind: "number optional", word: bytes },
  { key: "run_seconds", title: "Time", kind: "number optional", word: elapsed },
  { key: "command", title: "Command", kind: "rest" },
];

// Unknown values go last either way.
function compareRows({ key, descending }) {
  return ({ [key]: a }, { [key]: b }) => {
    if (!known(a) || !known(b)) return known(b) - known(a);
    const order = typeof a === "string" ? a.localeCompare(b, undefined, { numeric: true }) : a - b;
    return descending ? -order : order;
  };
}

export function drawProcesses(view) {
  const columns = COLUMNS.filter((column) => column.key !== "host" || !view.shown);
  const all = (view.shown ? [view.shown] : view.snapshots).flatMap(({ host, processes }) =>
    processes.map((process) => ({
      ...process,
      host: host.name,
      command: process.resolved
        ? [process.task, process.command ?? process.name].filter(known).join("  ")
        : "(unresolved pid)",
    })),
  );
  const matches = (row) =>
    [!view.shown && row.host, row.pid, row.user, row.job_id, row.name, row.command]
      .filter(Boolean)
      .join("\n")
      .toLowerCase()
      .includes(view.search);
  const rows = all.filter(matches).sort(compareRows(view.sort));
  const drawHeader = ({ key, title, kind }) =>
    make(
      "th",
      {
        class: kind,
        "aria-sort": key === view.sort.key && (view.sort.descending ? "descending" : "ascending"),
      },
      make("button", { type: "button", "data-sort": key }, title),
    );
  const drawRow = (row) =>
    make(
      "tr",
      { class: view.findings.some((finding) => warnsOf(finding, row.host, row.pid)) && "flagged" },
      columns.map(({ key, kind, word }) =>
        make(
          "td",
          { class: kind, title: key === "command" && row.command },
          reading(row, key, word),
        ),
      ),
    );
  const remark = !rows.length
    ? all.length
      ? "No process matches."
      : "No process is listed."
    : rows.length > MOST_ROWS && `The first ${MOST_ROWS} of ${rows.length}.`;
  return make(
    "div",
    { class: "card scroll" },
    make(
      "table",
      {},
      make("tr", {}, columns.map(drawHeader)),
      rows.slice(0, MOST_ROWS).map(drawRow),
    ),
    remark && make("p", { class: "faint" }, remark),
  );
}
