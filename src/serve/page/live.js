// Polls the server, keeps the history, and answers the user. All the scripts here are joined in one.
// Polling, unlike a stream, passes through every proxy.

const SHORTEST_PAUSE = 0.25; // seconds
const RETRY_PAUSE = 2;
const PATIENCE = 8;

const byId = (id) => document.getElementById(id);
const root = location.pathname.replace(/\/?$/, "/");
const tokenKey = `warptop-token:${root}`;

const state = {
  snapshots: null,
  isCluster: false,
  across: null, // a cluster's jobs and findings
  interval: 1,
  tracks: new Map(),
  historyAt: 0, // this page's clock at the newest point
  heardAt: null,
  token: sessionStorage.getItem(tokenKey),
  sort: { key: "gpu_memory_bytes", descending: true },
  timer: 0,
};

// Changes only what differs, so that a selection, the focus or a click in progress survives.
function patch(old, fresh) {
  if (old.nodeName !== fresh.nodeName) return old.replaceWith(fresh);
  if (old.nodeType === Node.TEXT_NODE) return old.data === fresh.data || old.replaceWith(fresh);
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  patchChildren(old, [...fresh.childNodes]);
}

function patchChildren(parent, children) {
  const olds = [...parent.childNodes];
  children.forEach((child, position) => {
    if (olds[position]) patch(olds[position], child);
    else parent.append(child);
  });
  for (const extra of olds.slice(children.length)) extra.remove();
}

function trackOf(host, index) {
  const key = `${index}@${host}`;
  if (!state.tracks.has(key)) {
    state.tracks.set(
      key,
      Object.fromEntries(TRENDS.map((trend) => [trend.key, Array(HISTORY_POINTS).fill(null)])),
    );
  }
  return state.tracks.get(key);
}

function render() {
  if (!state.snapshots) return;
  const shown = state.isCluster
    ? state.snapshots.find(({ host }) => location.hash === `#${encodeURIComponent(host.name)}`)
    : state.snapshots[0];
  const { jobs, findings } = shown ?? state.across;
  const view = {
    ...state,
    shown,
    jobs,
    findings,
    trackOf,
    search: byId("search").value.trim().toLowerCase(),
  };
  patchChildren(byId("title"), [drawTitle(view)]);
  document.title = `${document.querySelector("h1").textContent} · warptop`;
  if (byId("present").hidden) return;
  patchChildren(byId("overview"), [drawOverview(view)]);
  patchChildren(byId("processes"), [drawProcesses(view)]);
}

function showState(name, trouble = "") {
  const main = document.querySelector("main");
  byId("state").textContent = name;
  byId("state").className = { live: "live", disconnected: "lost" }[name] ?? "";
  byId("trouble").textContent = trouble;
  byId("trouble").hidden = !trouble;
  byId("login").hidden = name !== "locked";
  main.hidden = !state.snapshots || name === "locked";
  main.classList.toggle("old", name !== "live");
}

async function ask(route, signal) {
  const response = await fetch(`${location.origin}${root}api/${route}`, {
    headers: state.token ? { "X-Warptop-Token": state.token } : {},
    signal,
  });
  if (response.ok) return response;
  const reason = (await response.text()).trim();
  throw Object.assign(new Error(`the server answered ${response.status}`), {
    status: response.status,
    isStarting: reason === "starting",
    reason,
  });
}

const get = async (route) => (await ask(route, AbortSignal.timeout(PATIENCE * 1000))).json();

async function loadHistory() {
  const history = await get("history");
  state.interval = history.interval_seconds;
  byId("periods").hidden = !history.has_past;
  state.tracks.clear();
  for (const track of history.gpus) Object.assign(trackOf(track.host, track.gpu), track);
  state.historyAt = performance.now();
}

const intervalsSinceHistory = () =>
  Math.round((performance.now() - state.historyAt) / 1000 / state.interval);

function extendHistory() {
  const steps = Math.min(intervalsSinceHistory(), HISTORY_POINTS);
  state.historyAt += steps * state.interval * 1000;
  for (const track of state.tracks.values()) {
    for (const { key } of TRENDS)
      track[key] = [...track[key].slice(steps), ...Array(steps).fill(null)];
  }
  for (const { host, gpus } of state.snapshots) {
    for (const gpu of gpus) {
      for (const { key } of TRENDS)
        trackOf(host.name, gpu.index)[key][HISTORY_POINTS - 1] = gpu[key];
    }
  }
}

async function refresh() {
  const answer = await get("snapshot");
  state.isCluster = Array.isArray(answer);
  state.across = state.isCluster ? await get("jobs") : null;
  state.snapshots = state.isCluster ? answer : [answer];
  if (!state.historyAt || intervalsSinceHistory() > 1) await loadHistory(); // it has what we missed
  extendHistory();
  state.heardAt = new Date();
}

function explain(error) {
  state.historyAt = 0;
  if (error.status === 401) {
    showState("locked");
    byId("refusal").textContent = state.token ? "That token was refused." : "";
    byId("token").focus();
  } else if (error.isStarting) {
    showState("starting", "The server is waiting for the driver to start.");
  } else {
    const since = state.heardAt
      ? ` What is shown is from ${state.heardAt.toLocaleTimeString()}.`
      : "";
    showState(
      "disconnected",
      `Disconnected: ${error.status ? error.message : "the server does not answer"}.${since} Trying again.`,
    );
  }
}

// A hidden tab asks for nothing.
async function poll() {
  clearTimeout(state.timer);
  if (state.isPolling || document.hidden) return;
  state.isPolling = true;
  const began = performance.now();
  const error = await refresh().catch((reason) => reason);
  state.isPolling = false;
  const pause = error
    ? RETRY_PAUSE
    : Math.max(state.interval - (performance.now() - began) / 1000, SHORTEST_PAUSE);
  if (error?.status !== 401) state.timer = setTimeout(poll, pause * 1000);
  if (error) return explain(error);
  showState("live");
  render();
}

byId("login").addEventListener("submit", (event) => {
  event.preventDefault();
  state.token = byId("token").value.trim();
  byId("token").value = "";
  sessionStorage.setItem(tokenKey, state.token);
  poll();
});
byId("processes").addEventListener("click", ({ target }) => {
  const column = COLUMNS.find(({ key }) => key === target.dataset.sort);
  if (!column) return;
  state.sort = {
    key: column.key,
    descending: column.key === state.sort.key ? !state.sort.descending : Boolean(column.word),
  };
  render();
});
byId("search").addEventListener("input", render);
addEventListener("hashchange", render);
document.addEventListener("visibilitychange", poll);
poll();
