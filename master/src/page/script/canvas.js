// Drawing on a canvas, in the page's colors.

const MARGIN = 6;
const BAR_CHART = { height: 120, baseline: 104, tallest: 86, topText: 13, bottomText: 116 };

// Clears a canvas, and returns a pen that draws on it in CSS pixels.
function penFor(canvas, height) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  return pen;
}

function color(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

// `unit` follows the size of the tallest bar. `end` stands below the last one.
function drawBars(canvas, sizes, { colorName, unit, end }) {
  const pen = penFor(canvas, BAR_CHART.height);
  const width = canvas.clientWidth;
  const largest = Math.max(...sizes);
  const step = width / sizes.length;
  pen.fillStyle = color(colorName);
  for (const [index, size] of sizes.entries()) {
    const height = (BAR_CHART.tallest * size) / Math.max(largest, 1);
    pen.fillRect(index * step, BAR_CHART.baseline, Math.max(step - 1, 1), -height);
  }
  pen.fillStyle = color("faint");
  pen.fillText(`up to ${formatBytes(largest)}${unit}`, MARGIN, BAR_CHART.topText);
  pen.fillText(end, width - pen.measureText(end).width - MARGIN, BAR_CHART.bottomText);
}
