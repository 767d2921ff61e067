// The entry of every mounted part: `mount(part, ...)` in browser.py calls the function of that name here.

export default function ({ data, parentElement, setStateValue, key }) {
  const send = (value) => setStateValue("sent", value);
  const parts = { identity: keepIdentity, outbox: openOutbox, cards: showCards, reasons: takeReasons };
  Object.assign(parts, { singleClicks: ignoreDoubleClicks, posters: takePosters });
  parts[data.part](data, { parentElement, send, key });
}

// Renews the browser's secret or, where the server knows none, finds or makes it and sends it there.
function keepIdentity(data, { send }) {
  const keep = () => {
    const stored = document.cookie.match(new RegExp(`(?:^|; )${data.cookie}=([0-9a-f]{64})(?:;|$)`))?.[1];
    const random = [...crypto.getRandomValues(new Uint8Array(32))].map((byte) => byte.toString(16).padStart(2, "0"));
    const secret = stored || data.secret || random.join("");
    const secure = location.protocol === "https:" ? "; Secure" : "";
    document.cookie = `${data.cookie}=${secret}; Path=/; Max-Age=${400 * 86400}; SameSite=Lax${secure}`;
    if (data.secret === null) send(secret);
  };
  // Two new tabs take turns. Only HTTPS and localhost have locks.
  if (navigator.locks) navigator.locks.request(data.cookie, keep).catch(keep);
  else keep();
}
