// Users' text reaches the page only through append, textContent and fillText, never as markup.
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const color = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const count = (number) => number.toLocaleString("en");
const seconds = (time) => `${time.toFixed(time < 10 ? 2 : 0)} s`;

function bytes(number) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(number, 1)) / 3));
  return `${(number / 1000 ** power).toFixed(power ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

function table(id, rows) {
  $(id).replaceChildren(...(rows.length ? rows : [["none"]]).map((row) => make("tr", ...row.map((cell) => make("td", cell)))));
}

function surface(id, height) {
  const canvas = $(id), width = canvas.clientWidth, pen = canvas.getContext("2d");
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  const fill = (name) => Object.assign(pen, { fillStyle: color(name) });
  return { pen, fill, width };
}

function bars(id, values, name, label, end) {
  const { pen, fill, width } = surface(id, 120), top = Math.max(...values, 1), step = width / values.length;
  fill(name);
  values.forEach((value, index) => pen.fillRect(index * step, 104, Math.max(step - 1, 1), (-86 * value) / top));
  fill("faint").fillText(label(top), 6, 13);
  pen.fillText(end, width - pen.measureText(end).width - 6, 116);
}

function rates({ samples, now }) {
  ["input", "shuffle", "output"].forEach((id, column) => {
    const slices = Math.min(40, Math.max(1, samples.length >> 1)), span = now / slices;
    const by = (time) => samples.findLast((sample) => sample[0] <= time + 1e-6)?.[column + 1] ?? 0;
    const values = Array.from({ length: slices }, (_, slice) => Math.max(0, by((slice + 1) * span) - by(slice * span)) / span);
    $(`${id}-note`).textContent = `${bytes(by(now))} in finished tasks, ${bytes(by(now) / now || 0)}/s on average`;
    bars(id, values, ["map", "remote", "reduce"][column], (top) => `up to ${bytes(top)}/s`, seconds(now));
  });
}

// Each worker gets as many lanes as it had attempts at once.
function lanes({ attempts, workers, now }) {
  const rows = [];
  for (const [id, own] of Map.groupBy(attempts.toSorted((a, b) => a.worker - b.worker || a.start - b.start), (a) => a.worker)) {
    const mine = [];
    for (const attempt of own) {
      const lane = mine.find((lane) => (lane.at(-1).end ?? now) <= attempt.start);
      lane ? lane.push(attempt) : mine.push([attempt]);
    }
    rows.push(...mine.map((lane, index) => ({ lane, label: index ? "" : `${workers[id].name} on ${workers[id].node}` })));
  }
  return rows;
}

function timeline(state) {
  const rows = lanes(state), height = Math.max(1, Math.min(16, Math.floor(900 / rows.length)));
  const { pen, fill, width } = surface("timeline", rows.length * height + 28);
  const left = height > 10 ? Math.min(230, width / 3) : 6, x = (time) => left + ((width - left - 8) * (time ?? state.now)) / state.now;
  rows.forEach(({ lane, label }, row) => {
    const y = 6 + row * height, thick = Math.max(1, height - 3);
    if (height > 10) fill("faint").fillText(label, 6, y + 10, left - 12);
    for (const attempt of lane) {
      const reduces = attempt.task.includes("reduce"), start = x(attempt.start), length = Math.max(1, x(attempt.end) - start - 1);
      const ended = { failed: "failed", lost: "failed", cancelled: "cancelled" }[attempt.ending];
      fill(ended ?? (reduces ? "reduce" : attempt.local === false ? "remote" : "map")).fillRect(start, y, length, thick);
      if (reduces && !ended && (attempt.shuffled ?? attempt.end) === null) fill("fetch").fillRect(start, y, length, thick);
      if (attempt.shuffled && !ended) fill("fetch").fillRect(start, y, x(attempt.shuffled) - start, thick);
      if (attempt.backup) Object.assign(pen, { strokeStyle: color("backup"), lineWidth: 2 }).strokeRect(start, y, length, thick);
    }
  });
  [0, 1, 2, 3].forEach((mark) => fill("faint").fillText(seconds((state.now * mark) / 4), x((state.now * mark) / 4), rows.length * height + 22));
  $("timeline").onmousemove = ({ offsetX, offsetY, target }) => {
    const found = rows[Math.floor((offsetY - 6) / height)]?.lane.find((a) => x(a.start) <= offsetX && offsetX <= x(a.end) + 1);
    target.title = found ? `${found.task}: ${found.ending ?? "running"}, ${seconds((found.end ?? state.now) - found.start)}` : "";
  };
  $("shown").textContent = state.attempts.length < state.attemptCount ? `(${count(state.attempts.length)} of ${count(state.attemptCount)} shown)` : "";
}

function logs({ attempts, workers }) {
  const open = new Set([...$("logs").querySelectorAll("[open]")].map((details) => details.id));
  const told = attempts.filter((attempt) => attempt.stderr || attempt.message).map((attempt) => {
    const title = `${attempt.task} on ${workers[attempt.worker].name}, ${attempt.ending ?? "running"}${attempt.message ? `: ${attempt.message}` : ""}`;
    const id = `${attempt.task}@${attempt.start}`;
    return Object.assign(make("details", make("summary", title), make("pre", attempt.stderr ?? "It wrote nothing to stderr.")), { id, open: open.has(id) });
  });
  $("logs").replaceChildren(...(told.length ? told : ["none"]));
}

function render() {
  const { state } = data, { progress, parts } = state, { failure } = progress;
  document.title = $("job").textContent = data.job;
  const phase = failure ? "Failed" : data.gone ? "The master is gone; this is its last state" : data.live ? progress.waiting ?? "Running" : "Ended";
  $("state").textContent = [phase, progress.step, seconds(state.now)].filter(Boolean).join(" · ");
  $("failure").hidden = !failure;
  const facts = ["step", "task", "input", "offset"].filter((name) => failure?.[name] != null).map((name) => `${name}: ${failure[name]}`);
  $("failure").textContent = [failure?.message, ...facts, failure?.stderrTail].filter(Boolean).join("\n");
  $("notices").replaceChildren(...progress.notices.map((notice) => make("li", notice)));
  $("hints").replaceChildren(...progress.hints.map((hint) => make("li", hint)));
  const tile = (name, value, ...more) => make("div", name, make("b", value), ...more);
  const tasks = (name, { completed, total }) => tile(name, `${count(completed)} / ${count(total)}`, Object.assign(make("progress"), { max: total || 1, value: completed }));
  const { local, remote } = progress.inputBytes, share = `${Math.round((100 * local) / (local + remote || 1))}%`;
  $("tiles").replaceChildren(tasks("Maps", progress.maps), tasks("Reduces", progress.reduces), tile("Attempts", count(progress.attempts)), tile("Workers", count(progress.workers)), tile("Input read locally", share));
  rates(state);
  timeline(state);
  const sizes = parts.bytes.filter(Boolean), skew = (Math.max(...sizes) * sizes.length) / sizes.reduce((sum, size) => sum + size, 0);
  $("parts-note").textContent = sizes.length ? `${parts.step}: the largest is ${skew.toFixed(1)} times the mean` : "No part has been reduced.";
  bars("parts", parts.bytes, "reduce", (top) => `up to ${bytes(top)}`, parts.perBar > 1 ? `${parts.perBar} parts a bar` : `${parts.bytes.length} parts`);
  table("counters", Object.entries(progress.counters).map(([name, total]) => [name, count(total)]));
  table("lost", Object.values(state.workers).filter((worker) => worker.left).map(({ name, left }) => [name, `${left.why} at ${seconds(left.at)}`]));
  logs(state);
}

async function refresh() {
  try {
    Object.assign(data, { state: await (await fetch("state")).json(), gone: false });
  } catch {
    data.gone = true;
  }
  render();
  setTimeout(refresh, 1000);
}

render();
addEventListener("resize", render);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", render);
if (data.live) refresh();
