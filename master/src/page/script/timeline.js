// Each worker's attempts over time.

const TIMELINE = { tallest: 900, axisHeight: 28, labelWidth: 230, marks: 4 };
const LANE = { tallest: 16, leastWithLabel: 11, gap: 3, textBaseline: 10 };

// Each worker gets as many lanes as it had attempts at once. The first one has its name.
function lanesOf({ attempts, workers, now }) {
  const all = [];
  const byWorker = Map.groupBy(attempts, (attempt) => attempt.worker);
  for (const [id, worker] of Object.entries(workers)) {
    const lanes = [];
    for (const attempt of byWorker.get(Number(id)) ?? []) {
      const free = lanes.find((lane) => (lane.attempts.at(-1).end ?? now) <= attempt.start);
      if (free) {
        free.attempts.push(attempt);
      } else {
        const label = lanes.length === 0 ? `${worker.name} on ${worker.node}` : "";
        lanes.push({ label, attempts: [attempt] });
      }
    }
    all.push(...lanes);
  }
  return all;
}

function workColor(attempt) {
  if (wentWrong(attempt)) {
    return "failed";
  }
  if (attempt.ending === "cancelled") {
    return "cancelled";
  }
  if (attempt.isReduce) {
    return "reduce";
  }
  return attempt.local === false ? "remote" : "map";
}

function wentWrong(attempt) {
  return attempt.ending === "failed" || attempt.ending === "lost";
}

// `x` places a time. An attempt that runs has no end, and one that only waits has no `workStart`.
function drawAttempt(pen, attempt, x, top, height) {
  const start = x(attempt.start);
  const end = Math.max(x(attempt.end) - 1, start + 1);
  pen.fillStyle = color("waiting");
  pen.fillRect(start, top, end - start, height);
  if (attempt.workStart !== null || wentWrong(attempt)) {
    const workStart = Math.min(x(attempt.workStart ?? attempt.end), end - 1);
    pen.fillStyle = color(workColor(attempt));
    pen.fillRect(workStart, top, end - workStart, height);
  }
  if (attempt.backup) {
    pen.strokeStyle = color("backup");
    pen.lineWidth = 2;
    pen.strokeRect(start, top, end - start, height);
  }
}

function attemptState(attempt) {
  const states = { won: "finished", failed: "failed", lost: "lost", cancelled: "cancelled" };
  return states[attempt.ending] ?? (attempt.workStart === null ? "waiting" : "running");
}

function describeTimes(attempt, now) {
  const end = attempt.end ?? now;
  const workStart = attempt.workStart ?? end;
  const waited = formatSeconds(workStart - attempt.start);
  const worked = formatSeconds(end - workStart);
  return `${attempt.task}: ${attemptState(attempt)}, waited ${waited}, worked ${worked}`;
}

function showTimeline(state) {
  const canvas = byId("timeline");
  const lanes = lanesOf(state);
  const fitting = Math.floor(TIMELINE.tallest / lanes.length);
  const laneHeight = Math.max(1, Math.min(LANE.tallest, fitting));
  const lanesEnd = MARGIN + lanes.length * laneHeight;
  const pen = penFor(canvas, lanes.length * laneHeight + TIMELINE.axisHeight);
  const hasLabels = laneHeight >= LANE.leastWithLabel;
  const left = hasLabels ? Math.min(TIMELINE.labelWidth, canvas.clientWidth / 3) : MARGIN;
  const width = canvas.clientWidth - left - MARGIN;
  const x = (time) => left + (width * (time ?? state.now)) / state.now;

  for (const [index, lane] of lanes.entries()) {
    const top = MARGIN + index * laneHeight;
    if (hasLabels) {
      pen.fillStyle = color("faint");
      pen.fillText(lane.label, MARGIN, top + LANE.textBaseline, left - 2 * MARGIN);
    }
    for (const attempt of lane.attempts) {
      drawAttempt(pen, attempt, x, top, Math.max(1, laneHeight - LANE.gap));
    }
  }
  pen.fillStyle = color("faint");
  for (let mark = 0; mark < TIMELINE.marks; mark++) {
    const time = (state.now * mark) / TIMELINE.marks;
    pen.fillText(formatSeconds(time), x(time), lanesEnd + LANE.tallest);
  }

  canvas.onmousemove = ({ offsetX, offsetY }) => {
    const lane = lanes[Math.floor((offsetY - MARGIN) / laneHeight)];
    const isHit = (attempt) => x(attempt.start) <= offsetX && offsetX <= x(attempt.end) + 1;
    const hit = lane?.attempts.find(isHit);
    canvas.title = hit ? describeTimes(hit, state.now) : "";
  };
  const shown = state.attempts.length;
  const share = `(${formatCount(shown)} of ${formatCount(state.attemptCount)} shown)`;
  show("shown", shown < state.attemptCount ? share : "");
}
