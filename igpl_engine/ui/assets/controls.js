// The controls that give a rating. Each has a node, and `show(value)` to display what is given.

// Stars, or numbers on a short scale of another kind. Arrow keys move along them, and Enter rates.
function levelButtons(scale, title, rate) {
  let given = null;
  const light = (value) =>
    buttons.forEach((one, index) => {
      const level = scale.levels[index];
      one.classList.toggle("igpl-lit", value !== null && (scale.stars ? level <= value : level === value));
      number.textContent = scale.stars && value !== null ? short(value) : "";
    });
  const buttons = scale.levels.map((level) => {
    const one = make("button", "", scale.stars ? "" : level);
    one.dataset.rating = level;
    one.ariaLabel = `Rate ${level}`;
    one.onclick = (event) => rate(level, event);
    one.onpointerenter = (event) => event.pointerType === "mouse" && light(level);
    one.onfocus = () => one.matches(":focus-visible") && light(level);
    return one;
  });
  const number = make("output");
  const kind = scale.stars ? `igpl-stars${scale.step < 1 ? " igpl-halves" : ""}` : "igpl-levels";
  const node = make("div", kind, ...buttons, number);
  Object.assign(node, { role: "toolbar", ariaLabel: `Your rating of ${title}` });
  node.onpointerleave = () => light(given);
  node.addEventListener("focusout", () => light(given));
  node.onkeydown = (event) => {
    const at = buttons.indexOf(event.target);
    const next = buttons[{ ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: buttons.length - 1 }[event.key]];
    if (next) event.preventDefault();
    next?.focus();
  };
  function show(value) {
    given = value;
    const start = scale.levels.includes(value) ? scale.levels.indexOf(value) : buttons.length >> 1;
    buttons.forEach((one, index) => {
      one.tabIndex = index === start ? 0 : -1;
      one.ariaPressed = scale.levels[index] === value;
    });
    light(value);
  }
  return { node, show };
}

// A long or continuous scale: drag the slider, or type the number.
function slider(scale, title, rate) {
  const [range, number] = ["range", "number"].map((type) =>
    Object.assign(make("input"), { type, min: scale.low, max: scale.high, ariaLabel: `Your rating of ${title}` }),
  );
  range.step = scale.step ?? 10 ** Math.floor(Math.log10((scale.high - scale.low) / 50));
  Object.assign(number, { step: scale.step ?? "any", placeholder: "–", tabIndex: 0 });
  range.tabIndex = -1;
  range.oninput = () => (number.value = range.value);
  range.onchange = () => rate(range.valueAsNumber);
  // Not on every change: an arrow key would rate at its first press, and take the card off the list.
  const commit = () => {
    if (number.value !== "" && number.valueAsNumber !== given && number.reportValidity()) rate(number.valueAsNumber);
  };
  number.onblur = commit;
  number.onkeydown = (event) => event.key === "Enter" && commit();
  const node = make("div", "igpl-slider", range, number);
  let given;
  function show(value) {
    if (value === given) return;
    given = value;
    range.value = value ?? (scale.low + scale.high) / 2;
    number.value = value ?? "";
    node.classList.toggle("igpl-lit", value !== null);
  }
  return { node, show };
}
