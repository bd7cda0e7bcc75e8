const [SMALLEST, NARROW, GAP] = [280, 560, 24];
// The width of a printed page, before the style sheet scales it to the paper.
const PRINTED = 780;
// These need their width, so on a phone they scroll sideways.
const BROAD = ["heatmap", "scatter3d", "mesh3d", "surface"];
const charts = [...document.querySelectorAll(".chart")];

function draw(place, room) {
  const { data, layout } = JSON.parse(place.nextElementSibling.textContent);
  if (place.closest(".gallery") && room >= 2 * SMALLEST + GAP) {
    room = Math.floor((room - GAP) / 2);
    if (data[0].orientation !== "h") layout.height = 220;
  }
  place.closest("figure").style.width = `${room}px`;
  place.style.height = `${layout.height}px`;
  const broad = layout.xaxis2 || layout.xaxis?.visible === false || data.some((trace) => BROAD.includes(trace.type));
  layout.width = Math.max(room, broad ? NARROW : SMALLEST);
  layout.font.family = getComputedStyle(place).fontFamily;
  if (layout.width < NARROW) {
    layout.font.size = 11;
    layout.margin = { ...layout.margin, l: 4, r: 8 };
    layout.legend = { ...layout.legend, orientation: "h", x: 0, xanchor: "left", y: 1.02, yanchor: "bottom" };
    for (const axis of [layout.xaxis, layout.yaxis]) {
      if (axis?.title?.font) axis.title.font.size = 11;
      if (axis?.tickfont) axis.tickfont.size = 10;
      // Group sizes beside the names would leave no room for the bars. They remain in the hover labels.
      if (axis?.ticktext) axis.ticktext = axis.ticktext.map((text) => String(text).replace(/(<br>)?\s*<span.*<\/span>$/, ""));
    }
  }
  Plotly.react(place, data, layout, { displayModeBar: false });
}

let drawnAt = 0;
function drawAll(room) {
  if (room !== drawnAt) charts.forEach((place) => draw(place, room));
  drawnAt = room;
}

const fit = () => drawAll(document.querySelector("header").clientWidth);
fit();
addEventListener("resize", () => matchMedia("print").matches || fit());
addEventListener("beforeprint", () => drawAll(PRINTED));
addEventListener("afterprint", fit);
