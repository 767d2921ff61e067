// Lays two columns of nodes across whatever width there is, and writes their names beside them.
const box = document.getElementById("drawing");
const host = window.frameElement;
document.documentElement.classList.toggle("alone", !host);

const network = new vis.Network(box, { nodes, edges }, {
  physics: false,
  autoResize: false,
  edges: { smooth: false, chosen: false },
  nodes: { chosen: false },
  interaction: { hover: true, dragNodes: false, dragView: false, zoomView: false, tooltipDelay: 80 },
});
let columns = [0, 0];
const heightOf = (node) => (node.y * box.clientHeight) / fullHeight; // a frame may have a little more room, or less

function arrange() {
  const width = box.clientWidth, height = box.clientHeight;
  if (!width) return;
  const margins = [Math.min(Math.max(0.17 * width, 88), 170), Math.min(0.4 * width, 280)];
  columns = [margins[0], width - margins[1]];
  network.setSize(`${width}px`, `${height}px`);
  for (const node of nodes) network.moveNode(node.id, columns[node.side], heightOf(node));
  network.moveTo({ position: { x: width / 2, y: height / 2 }, scale: 1 });
}

// Canvas text is never read as markup, whatever a title holds. A long one takes two lines, and is then cut.
function write(context, text, x, y, room) {
  const fits = (line) => context.measureText(line).width <= room;
  const words = text.split(" "), rest = [];
  while (words.length > 1 && !fits(words.join(" "))) rest.unshift(words.pop());
  const lines = [words, rest].filter((line) => line.length).map((line) => line.join(" "));
  lines.forEach((line, row) => {
    const letters = [...line];
    while (letters.length > 1 && !fits(line)) {
      letters.pop();
      line = `${letters.join("").trimEnd()}…`;
    }
    context.fillText(line, x, y + 12.5 * (row - (lines.length - 1) / 2));
  });
}

network.on("afterDrawing", (context) => {
  context.fillStyle = getComputedStyle(document.body).color;
  context.textBaseline = "middle";
  const beside = (side, text, y, bold, opacity) => {
    const x = columns[side] + (side ? 20 : -20);
    context.textAlign = side ? "left" : "right";
    context.font = `${bold ? 600 : 400} ${box.clientWidth < 480 ? 11 : 12.5}px system-ui, sans-serif`;
    context.globalAlpha = opacity;
    write(context, text, x, y, side ? box.clientWidth - x : x);
  };
  sides.forEach((text, side) => beside(side, text.toUpperCase(), 14, true, 0.6));
  for (const node of nodes) beside(node.side, node.name, heightOf(node), node.bold, node.bold ? 1 : 0.8);
  Object.assign(context, { globalAlpha: 1, fillStyle: "#fff", textAlign: "center", font: "600 11px sans-serif" });
  for (const node of nodes) context.fillText(node.mark, columns[node.side], heightOf(node) + 0.5);
});

const looks = new Map(edges.get().map((edge) => [edge.id, edge.color]));
function spotlight(node) {
  const own = new Set(node === undefined ? [] : network.getConnectedEdges(node));
  edges.update([...looks].map(([id, color]) => (
    { id, color: node === undefined ? color : { ...color, opacity: own.has(id) ? 1 : 0.06 } }
  )));
}
network.on("hoverNode", (event) => spotlight(event.node));
network.on("blurNode", () => spotlight());
network.on("click", (event) => spotlight(event.nodes[0]));

// Inside the app, take its text colour; the theme can change without this page being loaded again.
function followHost() {
  const colour = getComputedStyle(host).color;
  if (colour === document.body.style.color) return;
  document.body.style.color = colour;
  network.redraw();
}
if (host) {
  followHost();
  setInterval(followHost, 500);
}
new ResizeObserver(arrange).observe(box);
