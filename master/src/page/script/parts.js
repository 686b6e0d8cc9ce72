// How evenly each shuffle has spread its bytes, and which keys make its heaviest parts so.

const MOST_HEAVY_PARTS = 10;

function timesTheMean(part, shuffle) {
  return (part.bytes / shuffle.mean).toFixed(1);
}

function describeSkew(shuffle) {
  const [heaviest] = shuffle.heaviest;
  if (shuffle.knownParts === 0) {
    return "no part is fetched yet";
  }
  if (!heaviest) {
    return "no part has any input";
  }
  if (shuffle.parts === 1) {
    return "one part has all of the input";
  }
  const skew = `the largest part is ${timesTheMean(heaviest, shuffle)} times the mean`;
  if (shuffle.knownParts < shuffle.parts) {
    return `${skew} of the ${formatCount(shuffle.knownParts)} fetched so far`;
  }
  return skew;
}

function hotKeyList({ hotKeys }) {
  const line = ({ key, percent }) =>
    element("div", {}, element("code", {}, key === "" ? "(empty)" : key), ` about ${percent}%`);
  return hotKeys.length > 0 ? element("div", {}, ...hotKeys.map(line)) : "";
}

function showHeaviestParts(shuffles) {
  const parts = shuffles.flatMap((shuffle) => shuffle.heaviest.map((part) => ({ part, shuffle })));
  parts.sort((first, second) => second.part.bytes - first.part.bytes);
  const columns = [
    { title: "Task", style: "name", cell: ({ part }) => part.task },
    { title: "Input", style: "figure", cell: ({ part }) => formatBytes(part.bytes) },
    {
      title: "Times the mean",
      style: "figure",
      cell: ({ part, shuffle }) => timesTheMean(part, shuffle),
    },
    { title: "Hot keys, with their share of the part", cell: ({ part }) => hotKeyList(part) },
  ];
  const heaviest = parts.slice(0, MOST_HEAVY_PARTS);
  showSection("heaviest", tableRows(columns, heaviest, ({ part }) => part.task));
}

function showShuffles(shuffles) {
  const chart = (shuffle) => {
    const note = element("p", {}, `${shuffle.label}: ${describeSkew(shuffle)}`);
    return element("div", { "data-key": shuffle.label }, note, element("canvas", {}));
  };
  show("shuffles", ...shuffles.map(chart));
  const canvases = byId("shuffles").querySelectorAll("canvas");
  for (const [index, { bars, parts, partsPerBar }] of shuffles.entries()) {
    let end = parts === 1 ? "1 part" : `${formatCount(parts)} parts`;
    if (partsPerBar > 1) {
      end += `, ${partsPerBar} to a bar`;
    }
    drawBars(canvases[index], bars, { colorName: "reduce", unit: "", end });
  }
}
