// The job's state, its steps, its counters and its lost workers.

function showHeader(state, masterIsSilent) {
  const { progress } = state;
  let phase = state.phase;
  let why = state.why;
  if (masterIsSilent && phase === "Running") {
    phase = "Unknown";
    why = "the master does not answer, and this is its last state";
  }
  const step = phase === "Complete" ? null : progress.step;
  const facts = [why, step, formatSeconds(state.now)].filter(Boolean);
  show("state", element("b", { class: phase }, phase), ` · ${facts.join(" · ")}`);
  show("notices", ...progress.notices.map((notice) => element("li", {}, notice)));
  show("hints", ...progress.hints.map((hint) => element("li", {}, hint)));
}

function showFailure(failure) {
  byId("failure").hidden = !failure;
  if (!failure) {
    return;
  }
  const names = ["step", "task", "input", "offset"].filter((name) => failure[name] !== null);
  const facts = names.map((name) => `${name}: ${failure[name]}`);
  show("failure", [failure.message, ...facts, failure.stderrTail].filter(Boolean).join("\n"));
}

function showTiles(progress) {
  const tile = (name, value, ...more) => element("div", {}, name, element("b", {}, value), ...more);
  const taskTile = (name, tasks) => {
    const bar = element("progress", { max: Math.max(tasks.total, 1), value: tasks.completed });
    return tile(name, formatTasks(tasks), bar);
  };
  const { local, remote } = progress.inputBytes;
  const localPercent = Math.round((100 * local) / Math.max(local + remote, 1));
  show(
    "tiles",
    taskTile("Maps", progress.maps),
    taskTile("Reduces", progress.reduces),
    tile("Attempts", formatCount(progress.attempts)),
    tile("Workers", formatCount(progress.workers)),
    tile("Input read locally", `${localPercent}%`),
  );
}

function stepState(step, { phase, progress }) {
  if (step.name === progress.step) {
    return phase;
  }
  return step.rounds > 0 ? "Complete" : "Not begun";
}

// A running step's own figure moves only when one of its tasks finishes.
function stepSeconds(step, state) {
  const isTimed = !["Running", "Interrupted"].includes(stepState(step, state));
  return isTimed ? step.seconds : step.seconds + state.now - state.stepTimedAt;
}

function showSteps(state) {
  const figure = (title, cell) => ({
    title,
    style: "figure",
    cell: (step) => (step.rounds > 0 ? cell(step) : ""),
  });
  const columns = [
    { title: "Step", cell: (step) => step.name },
    { title: "State", cell: (step) => stepState(step, state) },
    figure("Maps", (step) => formatTasks(step.maps)),
    figure("Reduces", (step) => formatTasks(step.reduces)),
    figure("Reused", (step) => formatCount(step.maps.reused + step.reduces.reused)),
    figure("Rounds", (step) => formatCount(step.rounds)),
    figure("Time", (step) => formatSeconds(stepSeconds(step, state))),
  ];
  showSection("steps", tableRows(columns, state.progress.steps, (step) => step.name));
}

// A job of a few steps has a column for each. Every step's counters are in `_SUCCESS`.
function showCounters({ counters, steps }) {
  const MOST_STEP_COLUMNS = 8;
  const column = (title, counts) => ({
    title,
    style: "figure",
    cell: (name) => (Object.hasOwn(counts, name) ? formatCount(counts[name]) : ""),
  });
  const columns = [{ title: "Counter", cell: (name) => name }, column("Job", counters)];
  if (steps.length > 1 && steps.length <= MOST_STEP_COLUMNS) {
    columns.push(...steps.map((step) => column(step.name, step.counters)));
  }
  showSection("counters", tableRows(columns, Object.keys(counters), (name) => name));
}

function showLostWorkers(workers) {
  const columns = [
    { title: "Worker", cell: (id) => workers[id].name },
    { title: "Node", cell: (id) => workers[id].node },
    { title: "Cause", cell: (id) => workers[id].lost.why },
    { title: "At", style: "figure", cell: (id) => formatSeconds(workers[id].lost.at) },
  ];
  const lost = Object.keys(workers).filter((id) => workers[id].lost);
  showSection("lost", tableRows(columns, lost, (id) => id));
}
