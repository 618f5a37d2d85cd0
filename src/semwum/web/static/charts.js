// Draws each `.chart` from the JSON inside it, in the page's colours, once it has room.
"use strict";

// Plotly reads a few HTML tags in its text, links among them.
const plain = (text) => text.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");
const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];
const small = { size: 10 };

// Each gives Plotly's traces and layout. `colour` reads one of the style sheet's variables.
const figures = {
  volume: ({ x, y }, colour) => ({
    data: [{ type: "bar", x, y, marker: { color: colour("c1") }, hovertemplate: "%{x}: %{y:,}<extra></extra>" }],
    xaxis: { showgrid: false, ...dateTicks(x) },
    yaxis: { tickformat: ",d" },
  }),

  trend: ({ x, y }, colour) => ({
    data: [{
      x, y, mode: "lines", fill: "tozeroy", connectgaps: true,
      line: { color: colour("own"), width: 2 }, fillcolor: colour("own") + "22",
      hovertemplate: "%{x}: %{y:.1%}<extra></extra>",
    }],
    xaxis: { showgrid: false, tickfont: small, ...dateTicks(x) },
    yaxis: { tickformat: ".1~%", nticks: 3, tickfont: small, rangemode: "tozero" },
    hovermode: "x",
  }),

  rates: ({ names, rates, intervals, chosen }, colour) => ({
    data: [{
      type: "bar", orientation: "h", x: rates, y: names, hovertemplate: "%{x:.1%}<extra></extra>",
      marker: { color: names.map((name) => colour(name === chosen ? "c1" : "quiet")) },
      error_x: {
        array: intervals.map(([, high], at) => high - rates[at]),
        arrayminus: intervals.map(([low], at) => rates[at] - low),
        color: colour("text"), thickness: 1,
      },
    }],
    xaxis: { tickformat: ".0%", rangemode: "tozero" },
    yaxis: { autorange: "reversed" },
    bargap: 0.4,
  }),

  lines: ({ x, series, axis }, colour) => ({
    data: Object.entries(series).map(([name, y], at) => (
      { x, y, name, line: { color: colour(`c${at + 1}`) }, yhoverformat: ".3f" }
    )),
    xaxis: { title: { text: axis }, showgrid: false },
    yaxis: { rangemode: "tozero" },
    showlegend: true,
    legend: { orientation: "h", y: 1, yanchor: "bottom" },
  }),

  points: ({ x, y, labels, clusters, names }, colour) => ({
    data: [{
      x, y, mode: "markers", hoverinfo: "text",
      text: labels.map((label, at) => `${plain(label)}<br>${clusters[at]}: ${plain(names[clusters[at]])}`),
      marker: { size: x.length > 300 ? 5 : 9, opacity: 0.75, color: clusters.map((c) => colour(`c${c % 10}`)) },
    }],
    xaxis: { showticklabels: false },
    yaxis: { showticklabels: false },
    annotations: [...new Set(clusters)].filter((c) => c < 20).map((c) => ({
      x: median(x.filter((_, at) => clusters[at] === c)), y: median(y.filter((_, at) => clusters[at] === c)),
      text: `<b>${c}</b>`, hovertext: plain(names[c]), showarrow: false, borderpad: 2,
      bgcolor: colour("panel"), bordercolor: colour(`c${c % 10}`), borderwidth: 2, font: { color: colour("text") },
    })),
  }),

  map: ({ labels, parents, areas, notes, shades, scale }, colour, chart) => {
    const level = Number(chart.dataset.level ?? 0), depth = chart.clientWidth < 600 || !scale ? 2 : 3;
    const pixels = (at) => (areas[at] / areas[level]) * chart.clientWidth * chart.clientHeight;
    const below = (at) => (at === level || at < 0 ? 1 : 1 + below(parents[at]));
    const branches = new Set(parents);
    // A box with no boxes in it has room for several lines, and a large one for its figures too.
    const inner = (at) => at > level && (below(at) >= depth || !branches.has(at));
    const wrapped = (label) => label.match(/\S.{0,11}(?:(?=\s|$)|[/_])|[^\s/_]+[/_]?|\S/g) ?? [];
    return {
      data: [{
        type: "treemap", branchvalues: "total", maxdepth: depth, level: `${level}`, values: areas,
        ids: labels.map((_, at) => `${at}`),
        parents: parents.map((parent) => (parent < 0 ? "" : `${parent}`)),
        labels: labels.map((label, at) => (inner(at) ? wrapped(label) : [label]).map(plain).join("<br>")),
        text: notes.map((note, at) => (pixels(at) > 16000 ? note.replace(", ", "<br>") : "")),
        hovertext: labels.map((label, at) => `${plain(label)}<br>${notes[at]}`),
        textinfo: "label+text", hoverinfo: "text",
        textfont: { color: colour("text"), size: 13 },
        pathbar: { textfont: { color: colour("text") }, thickness: 24 },
        tiling: { pad: 2 },
        marker: {
          line: { color: colour("panel"), width: 1 }, pad: { t: 24, l: 4, r: 4, b: 4 }, cornerradius: 3,
          ...(scale ? shaded(shades, scale, colour) : {
            colors: shades.map((c) => (c < 0 ? colour("wash") : colour(`c${c % 10}`) + "44")),
          }),
        },
      }],
      margin: { t: level ? 30 : 4, r: 0, b: 0, l: 0 },
      uniformtext: { minsize: 11, mode: "hide" },
    };
  },
};

function dateTicks(dates) {
  const days = (new Date(dates.at(-1).replace(" ", "T")) - new Date(dates[0].replace(" ", "T"))) / 864e5;
  return { nticks: 4, tickangle: 0, hoverformat: dates[0].length > 10 ? "%-d %b %H:%M" : "%-d %b %Y",
    tickformat: days < 2 ? "%H:%M" : days < 300 ? "%-d %b" : days < 1500 ? "%b %Y" : "%Y" };
}

// SPI runs from 1/e to 1, and most concepts lie near 1.
const shaded = (values, title, colour) => ({
  colors: values, cmin: 1 / Math.E, cmax: 1, showscale: true,
  colorscale: [[0, colour("broad")], [0.8, colour("middling")], [1, colour("specific")]],
  colorbar: {
    title: { text: title, side: "top" }, orientation: "h", thickness: 8, len: 240, lenmode: "pixels",
    x: 0, xanchor: "left", y: 0, yanchor: "top", outlinewidth: 0, tickvals: [0.4, 0.6, 0.8, 1],
  },
});

// The list does for the keyboard what clicking does for the mouse.
function connectZoom(chart, plot, { labels, parents, areas }) {
  const zoom = chart.parentElement.querySelector(".zoom select");
  const children = labels.map(() => []);
  parents.forEach((parent, at) => children[parent]?.push(at));
  const list = (at, depth) => {
    zoom.add(new Option("\u00a0\u00a0".repeat(depth) + labels[at], at));
    const branches = children[at].filter((child) => children[child].length);
    branches.sort((a, b) => areas[b] - areas[a]).forEach((child) => list(child, depth + 1));
  };
  list(0, 0);
  const show = (level) => {
    chart.dataset.level = level;
    zoom.value = children[level].length || !level ? level : parents[level];
    setTimeout(draw, 0, chart);
    return false; // Plotly's own zoom would keep the labels of the earlier level
  };
  zoom.addEventListener("change", () => show(Number(zoom.value)));
  plot.on("plotly_treemapclick", ({ nextLevel }) => show(Number(nextLevel) || 0));
}

async function draw(chart) {
  if (!chart.checkVisibility()) return;
  const style = getComputedStyle(chart);
  const colour = (name) => style.getPropertyValue(`--${name}`).trim();
  const values = JSON.parse(chart.querySelector("script").textContent);
  const { data, xaxis, yaxis, ...layout } = figures[chart.dataset.kind](values, colour, chart);
  const axis = { fixedrange: true, automargin: true, ticklabelstandoff: 5, zeroline: false, gridcolor: colour("line") };
  const drawn = chart.querySelector(".plot");
  const plot = drawn ?? chart.appendChild(Object.assign(document.createElement("div"), { className: "plot" }));
  await Plotly.react(plot, data, {
    width: chart.clientWidth, height: chart.clientHeight, margin: { t: 8, r: 8, b: 18, l: 30 },
    paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)", showlegend: false, dragmode: false,
    font: { family: style.fontFamily, color: colour("muted"), size: 12 },
    hoverlabel: { bgcolor: colour("panel"), bordercolor: colour("quiet"), font: { color: colour("text") } },
    xaxis: { ...axis, ...xaxis }, yaxis: { ...axis, ...yaxis }, ...layout,
  }, { displayModeBar: false });
  if (!drawn && chart.dataset.kind === "map") connectZoom(chart, plot, values);
}

const charts = [...document.querySelectorAll(".chart")];
const resized = new ResizeObserver((changes) => changes.forEach(({ target }) => setTimeout(draw, 0, target)));
charts.forEach((chart) => resized.observe(chart));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => charts.forEach(draw));
for (const fold of document.querySelectorAll("details")) {
  fold.addEventListener("toggle", () => fold.querySelectorAll(".chart").forEach(draw));
}
