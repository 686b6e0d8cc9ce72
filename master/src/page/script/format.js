// Figures as text.

const BYTE_UNITS = ["B", "kB", "MB", "GB", "TB"];

function formatCount(number) {
  return number.toLocaleString("en");
}

function formatSeconds(seconds) {
  return `${seconds.toFixed(seconds < 10 ? 2 : 0)} s`;
}

function formatBytes(bytes) {
  const thousands = Math.floor(Math.log10(Math.max(bytes, 1)) / 3);
  const power = Math.min(thousands, BYTE_UNITS.length - 1);
  return `${(bytes / 1000 ** power).toFixed(power > 0 ? 1 : 0)} ${BYTE_UNITS[power]}`;
}

function formatTasks({ completed, total }) {
  return `${formatCount(completed)} / ${formatCount(total)}`;
}
