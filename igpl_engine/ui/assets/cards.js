// Lists of items as cards, with their ratings, buttons and reasons. ui/recommend/cards.py describes them.

const lists = new Map();
let reasons = { stamp: null, items: {} };
let lastClicked = null;
let awaitsSimilar = false;

function showCards(data, { parentElement }) {
  const kind = JSON.stringify([data.owner, data.scale, data.buttons, data.hasPosters]);
  let list = lists.get(data.name);
  if (list?.root.parentNode !== parentElement || list.kind !== kind) {
    const unsaved = outbox.pending.filter((click) => isFor(data, click));
    list = { root: make("ol", "igpl-cards"), cards: new Map(), kind, unsaved };
    parentElement.querySelector(".igpl-cards")?.remove();
    parentElement.append(list.root);
    lists.set(data.name, list);
    if (data.name === "top") pointTo(list);
  }
  list.data = data;
  // A click that has left the outbox stays here until a list comes that was made after it.
  const isSettled = (click) => click.number <= data.saved || (list.address !== data.address && !isPending(click));
  list.unsaved = list.unsaved.filter((click) => !isSettled(click));
  list.address = data.address;
  draw(list);
  if (data.name === "similar" && awaitsSimilar && !list.unsaved.length) {
    awaitsSimilar = false;
    requestAnimationFrame(scrollToSimilar); // again, as the browser has kept its eye on what the panel pushed down
  }
}

// Before the panel has opened, the halves begin where it will.
const scrollToSimilar = () =>
  (document.querySelector(".st-key-similar:not(:empty)") ?? document.querySelector(".st-key-halves"))?.scrollIntoView();
const isPending = (click) => outbox.pending.includes(click);
const isFor = ({ owner }, click) => owner.profile === click.profile && owner.dataset === click.dataset;

function showClick(click) {
  for (const list of lists.values()) {
    if (!isFor(list.data, click)) continue;
    list.unsaved.push(click);
    if (list.cards.has(click.item)) draw(list);
  }
}

// Cards are kept and changed in place, so that focus stays and a click under way is not lost.
function draw(list) {
  const { root, cards, data } = list;
  const focused = root.contains(document.activeElement) ? document.activeElement : null;
  const place = [...root.children].findIndex((node) => node.contains(focused));
  const wanted = new Set(data.cards.map((card) => card.item));
  for (const [item, view] of cards) {
    if (wanted.has(item)) continue;
    view.node.remove();
    cards.delete(item);
  }
  data.cards.forEach((card, index) => {
    if (!cards.has(card.item)) cards.set(card.item, buildCard(list, card));
    const view = cards.get(card.item);
    if (root.children[index] !== view.node) root.insertBefore(view.node, root.children[index] ?? null);
    const clicks = list.unsaved.filter((click) => click.item === card.item);
    view.update({ ...card, ...Object.fromEntries(clicks.map((click) => [click.action, click.value])) }, index);
    view.node.classList.toggle("igpl-unsaved", clicks.length > 0);
  });
  if (focused && document.activeElement !== focused) {
    (focused.isConnected ? focused : cardAt(list, place))?.focus({ preventScroll: true });
  }
  if (cards.has(list.restored) && !list.unsaved.length) {
    if (root.contains(document.activeElement)) cards.get(list.restored).node.focus();
    list.restored = null;
  }
  showReasons(list);
  Object.assign(root.dataset, { list: data.name, ratings: data.ratings, posters: data.hasPosters });
}

// The focus goes to a card and never to its stars, where one Enter too many would rate it.
const cardAt = ({ root }, place) => root.children[place] ?? root.lastChild;

// For someone at the keyboard, Undo takes the focus and waits. Tab or Escape leads back to the list.
function offerUndo(list, item, words, undo) {
  const { node } = list.cards.get(item);
  const place = [...list.root.children].indexOf(node);
  const byKeyboard = node.querySelector(":focus-visible") !== null;
  const goBack = () => byKeyboard && cardAt(list, place)?.focus();
  const note = notify("undo", words, "Undo", () => {
    list.restored = item;
    goBack();
    undo();
  });
  note.classList.add("igpl-unsaved");
  const expire = () => setTimeout(() => note.contains(document.activeElement) || note.remove(), 10000);
  note.addEventListener("focusout", expire);
  note.onkeydown = (event) => {
    if (event.repeat) event.preventDefault(); // the Enter that led here is still held
    if (!byKeyboard || !["Tab", "Escape"].includes(event.key)) return;
    event.preventDefault();
    goBack();
  };
  if (byKeyboard) note.lastChild.focus();
  expire();
}

function buildCard(list, card) {
  const { data } = list;
  const isTop = data.name === "top";
  let shown = card;
  const act = (action, value, words, event) => {
    // The second half of a double click must not land on the card that has just moved in.
    if (event?.detail > 1 && lastClicked !== card.item) return;
    lastClicked = card.item;
    const before = shown[action];
    const click = post(data.owner, card.item, action, value);
    const isRemoval = value === null || value === false;
    const isHard = isRemoval ? action === "rated" || data.name === "mine" : list.data.leavesOn.includes(action);
    if (!isHard) return; // a second click takes it back
    const undo = () => post(data.owner, card.item, action, before, click.key);
    const others = action === "not interested" && !isRemoval && shown.hides ? `. Also hidden: ${shown.hides}` : "";
    offerUndo(list, card.item, `${isRemoval ? "Removed" : words}: ${card.title}${others}`, undo);
  };

  const [mark, poster] = [make("span"), data.hasPosters && posterView(data.owner.dataset)];
  const tile = make("div", "igpl-tile", poster && poster.image, mark);
  tile.style.setProperty("--hue", hue(card.genres.join() || card.title));
  tile.ariaHidden = "true";
  const title = make("div", "igpl-title", make("b", "", card.title), make("span", "", card.year ?? ""));
  title.title = card.title;
  const [figure, figureLabel] = [make("b"), make("span")];
  const why = make("div", "igpl-reasons");
  const rate = (value, event) => act("rated", value, `Rated ${short(value)}`, event);
  const rating = data.scale && (data.scale.levels ? levelButtons : slider)(data.scale, card.title, rate);
  const remove = rating && button({ action: "rated", label: "Remove rating" }, (event) => act("rated", null, "", event));
  const buttons = data.buttons.map((one) => {
    const press = (event) => act(one.action, one.toggles ? !shown[one.action] : true, one.done ?? one.label, event);
    return { ...one, node: button(one, press) };
  });
  const others = make("div", "igpl-buttons", ...buttons.map((one) => one.node));
  const similar = make("button", "", "More like this");
  similar.onclick = (event) => {
    act("similar", true, "", event);
    awaitsSimilar = true;
    scrollToSimilar();
  };
  const facts = [...card.facts, ...card.genres];
  const more = make("div", "igpl-more", similar, ...Object.entries(card.links).map(link));
  const basis = make("div", "igpl-note");
  const node = make(
    "li",
    "igpl-card",
    tile,
    make("div", "igpl-about", title, make("div", "igpl-facts", make("div", "igpl-genres", facts.join(" · ")), more)),
    make("div", "igpl-figure", figure, figureLabel),
    (isTop || data.hasPosters) && make("div", "igpl-grounds", poster && poster.plot, isTop && basis, isTop && why),
    make("div", "igpl-actions", rating && rating.node, remove, others),
  );
  Object.assign(node, { tabIndex: -1, ariaLabel: card.title }).dataset.item = card.item;

  function update(now, index) {
    shown = now;
    const isRated = now.rated !== null;
    if (poster) poster.show(card.item);
    mark.textContent = isTop ? index + 1 : ([...card.title.replace(/^(The|An?) /, "")][0] ?? "");
    figure.textContent = now.figure ?? "";
    figureLabel.textContent = now.figure ? list.data.figureLabel : "";
    basis.textContent = now.note;
    rating?.show(now.rated);
    if (remove) remove.hidden = !isRated;
    for (const one of buttons) {
      one.node.hidden = one.untilRated && isRated && !now[one.action];
      if (one.action === "not interested") one.node.title = now.hides ? `Also hides ${now.hides}` : one.label;
      if (!one.toggles) continue;
      one.node.ariaPressed = now[one.action];
      one.node.lastChild.textContent = (now[one.action] && one.done) || one.label;
    }
    const isLeaving = list.data.leavesOn.some((action) => (action === "rated" ? isRated : now[action]));
    node.classList.toggle("igpl-leaving", isLeaving);
  }
  return { node, why, poster, update };
}

function takeReasons(data) {
  reasons = data;
  lists.forEach(showReasons);
}

function showReasons({ data, cards, root }) {
  if (data.name !== "top") return;
  const fresh = reasons.stamp === data.stamp;
  root.dataset.reasons = data.stamp === null ? "none" : fresh ? "ready" : "coming";
  if (!fresh) return;
  for (const [item, { why }] of cards) {
    const parts = (reasons.items[item] ?? []).map(({ lead, kind, chips }) =>
      make("div", `igpl-${kind}`, make("span", "igpl-lead", lead), make("div", "igpl-chips", ...chips.map(chip))),
    );
    why.replaceChildren(...parts);
  }
}

function chip({ name, rating, hint }) {
  const node = make("span", "igpl-chip", make("span", "", name), rating ? make("b", "", rating) : null);
  return Object.assign(node, { title: hint });
}

// Where the halves are stacked, a button waits in the page's top bar while the list is below the window.
function pointTo({ root }) {
  const heading = () => document.querySelector(".st-key-list-heading");
  const pointer = make("button", "igpl-pointer", "See the list ↓");
  Object.assign(pointer, { hidden: true, onclick: () => heading().scrollIntoView({ behavior: "smooth" }) });
  root.parentNode.querySelector(".igpl-pointer")?.remove();
  root.after(pointer);
  // The margin makes all that is above the window count as seen, so that a jump past the list is noticed.
  const watch = ([entry]) => (pointer.hidden = entry.boundingClientRect.top < innerHeight);
  const page = root.closest("[data-testid=stMain]");
  new IntersectionObserver(watch, { root: page, rootMargin: "100000px 0px 0px 0px" }).observe(root);
}
