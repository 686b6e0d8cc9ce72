// The charts of bytes per second. A sample is a time, and then each chart's bytes until then.

const RATE_CHARTS = [
  { id: "input", column: 1, colorName: "map" },
  { id: "shuffle", column: 2, colorName: "remote" },
  { id: "output", column: 3, colorName: "reduce" },
];
const MOST_RATE_BARS = 40;

function showRates({ samples, now }) {
  const barCount = Math.max(1, Math.min(MOST_RATE_BARS, Math.floor(samples.length / 2)));
  const span = now / barCount;
  for (const { id, column, colorName } of RATE_CHARTS) {
    const bytesUntil = (time) => samples.findLast((sample) => sample[0] <= time)?.[column] ?? 0;
    const total = bytesUntil(Infinity);
    const rates = [];
    let before = 0;
    for (let bar = 1; bar <= barCount; bar++) {
      const bytes = bar === barCount ? total : bytesUntil(bar * span);
      // The sums fall when finished work is lost.
      rates.push(Math.max(0, bytes - before) / span);
      before = bytes;
    }
    const average = `${formatBytes(total / now)}/s on average`;
    show(`${id}-note`, `${formatBytes(total)} in finished tasks, ${average}`);
    drawBars(byId(id), rates, { colorName, unit: "/s", end: formatSeconds(now) });
  }
}
