// Posters, plots and streaming services. They follow the cards, into room that is kept for them.

const posters = new Map(); // by data set and item
const posterTimers = new Map();

function takePosters(data, { parentElement, send, key }) {
  for (const [item, about] of Object.entries(data.films)) posters.set(`${data.dataset} ${item}`, about);
  for (const list of lists.values()) list.cards.forEach(({ poster }, item) => poster && poster.show(item));
  clearInterval(posterTimers.get(key));
  // It asks until it has them all, as Streamlit may drop a request that another one overtakes.
  const ask = () => (parentElement.isConnected ? send(Date.now()) : clearInterval(posterTimers.get(key)));
  if (data.isWaiting) posterTimers.set(key, setInterval(ask, 500));
}

function posterView(dataset) {
  const image = Object.assign(make("img"), { alt: "", hidden: true, referrerPolicy: "no-referrer" });
  image.onload = () => (image.hidden = false);
  const plot = make("div", "igpl-plot");
  let shown;
  function show(item) {
    const about = posters.get(`${dataset} ${item}`);
    if (!about || JSON.stringify(about) === shown) return;
    shown = JSON.stringify(about);
    if (about.poster) image.src = about.poster;
    plot.replaceChildren(about.services.length ? servicesLink(about) : "", about.plot);
    plot.title = about.plot;
  }
  return { image, plot, show };
}

function servicesLink({ services, services_page }) {
  const more = services.length > 2 ? ` +${services.length - 2}` : "";
  const node = link([`On ${services.slice(0, 2).join(", ")}${more}`, services_page]);
  return Object.assign(node, { title: `${services.join(", ")}, according to JustWatch` });
}
