// The attempts that are worth a look: the slowest, those that went wrong, and those with stderr.

function showSlowest({ slowest, workers }) {
  const columns = [
    { title: "Task", style: "name", cell: ({ attempt }) => attempt.task },
    { title: "State", style: "name", cell: ({ attempt }) => attemptState(attempt) },
    { title: "Worker", style: "name", cell: ({ attempt }) => workers[attempt.worker].name },
    { title: "Worked", style: "figure", cell: ({ seconds }) => formatSeconds(seconds) },
    { title: "Size", style: "figure", cell: ({ bytes }) => (bytes ? formatBytes(bytes) : "") },
    { title: "Input", cell: ({ input }) => input },
  ];
  showSection("slowest", tableRows(columns, slowest, ({ attempt }) => attempt.number));
}

function describeStderr(attempt) {
  if (attempt.stderr) {
    return attempt.stderr;
  }
  if (attempt.stderrBytes > 0) {
    return "Its stderr is not kept, since the job has too many logs.";
  }
  if (attempt.stderrBytes === 0) {
    return "Its stderr is empty, but for any reporter: lines.";
  }
  if (attempt.ending === null) {
    return "Its stderr comes when it ends.";
  }
  return `Its stderr is unknown, since it was ${attemptState(attempt)}.`;
}

function logOf(attempt, workers) {
  let title = `${attempt.task} on ${workers[attempt.worker].name}, ${attemptState(attempt)}`;
  if (attempt.message) {
    title += `: ${attempt.message}`;
  }
  const stderr = element("pre", {}, describeStderr(attempt));
  return element("details", { "data-key": attempt.number }, element("summary", {}, title), stderr);
}

function showLogs({ attempts, workers }) {
  const hasText = (attempt) => !wentWrong(attempt) && (attempt.stderr || attempt.message);
  const log = (attempt) => logOf(attempt, workers);
  showSection("errors", attempts.filter(wentWrong).reverse().map(log));
  showSection("logs", attempts.filter(hasText).map(log));
}
