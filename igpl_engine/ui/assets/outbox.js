// A click waits in `pending` until the server says that it is dealt with. Until then it is drawn as unsaved,
// is sent again and again, and survives a reload.

const outbox = { pending: [], last: 0, shelf: null, send: null, mounted: null, timer: null, refusal: null, seen: null };
const LATE = 2500; // milliseconds until an unanswered click is announced, and between attempts

function openOutbox(data, { send, key }) {
  if (outbox.shelf !== data.shelf) {
    outbox.shelf = data.shelf;
    outbox.pending = JSON.parse(shelved((storage) => storage.getItem(data.shelf)) ?? "[]");
  }
  outbox.send = () => send({ to: data.address, at: Date.now(), clicks: outbox.pending });
  setPending(outbox.pending.filter((click) => click.number > data.saved));
  if (data.refusal && data.refusal.number !== outbox.refusal) {
    outbox.refusal = data.refusal.number;
    notify("refused", `Not saved. ${data.refusal.message}`, "OK");
  }
  const [before, isForgotten] = [outbox.seen?.showing, outbox.seen && outbox.seen.address !== data.address];
  outbox.seen = data;
  if (isForgotten && JSON.stringify(before) !== JSON.stringify(data.showing)) post({}, null, "resume", before);
  const mounted = key + data.address; // changes with the page, and when the server restarts
  if (outbox.mounted !== mounted && outbox.pending.length) outbox.send();
  outbox.mounted = mounted;
}

function post(owner, item, action, value, undoes) {
  outbox.last = Math.max(outbox.last + 1, Date.now(), ...outbox.pending.map((click) => click.number + 1));
  const key = `${outbox.last}-${crypto.getRandomValues(new Uint32Array(2)).join("-")}`;
  const click = { number: outbox.last, key, ...owner, item, action, value, undoes };
  setPending([...outbox.pending, click]);
  outbox.send?.();
  showClick(click);
  return click;
}

function setPending(clicks) {
  const hasMoved = clicks[0] !== outbox.pending[0];
  outbox.pending = clicks;
  // A reload must not turn to another page or profile.
  const lasting = JSON.stringify(clicks.filter((click) => !["why", "resume"].includes(click.action)));
  shelved((storage) => storage.setItem(outbox.shelf, lasting));
  if (hasMoved || !clicks.length) {
    clearInterval(outbox.timer);
    outbox.timer = null;
    document.querySelector(".igpl-late")?.remove();
  }
  if (clicks.length) outbox.timer ??= setInterval(tryAgain, LATE);
  window.onbeforeunload = clicks.length ? () => (document.querySelector(".igpl-late") ? true : null) : null;
  document.querySelector(".igpl-undo")?.classList.toggle("igpl-unsaved", clicks.length > 0);
}

function tryAgain() {
  const count = outbox.pending.length === 1 ? "Your last click is" : `${outbox.pending.length} clicks are`;
  notify("late", `${count} not saved yet. Keep this tab open until the app answers.`);
  outbox.send?.();
}

// A browser may refuse storage. The clicks then last as long as the page.
function shelved(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

// A note at the foot of the window, in place of the last of its kind.
function notify(kind, words, label, onclick) {
  const tray = document.querySelector(".igpl-notes") ?? document.body.appendChild(make("div", "igpl-notes"));
  const note = make("div", `igpl-${kind}`, make("span", "", words), label ? make("button", "", label) : null);
  note.role = kind === "undo" ? "status" : "alert";
  if (label) note.lastChild.onclick = () => (note.remove(), onclick?.());
  tray.querySelectorAll(`.igpl-${kind}${kind === "refused" ? ", .igpl-undo" : ""}`).forEach((old) => old.remove());
  return tray.appendChild(note);
}
