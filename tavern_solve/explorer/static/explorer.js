// Replaces pages in place, and maps clicks on the board to the moves that the server has listed. It has no game rules.

const AUTO_REPLY_DELAY_MS = 450;
const ARROW_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const getById = (id) => document.getElementById(id);
const getPointButtons = () => [...document.querySelectorAll(".point")];
const getEnabledPointButtons = () => getPointButtons().filter((button) => !button.disabled);
const getTabStop = () => document.querySelector('.point[tabindex="0"]');
const isOccupied = (button) => button.classList.contains("occupied");

let clickPaths = []; // [move, points to click, label], best move first
let ratings = {}; // move -> [CSS class, badge text, description]
let selectedPoints = [];
let pendingRequest = null;
let autoReplyTimer = null;
let isUsingKeyboard = false;
let focusTargetId = "";

// Navigation

// `historyMode` is "push", "replace", or "keep" if the browser has already changed its history entry.
async function loadPage(url, historyMode, method = "GET") {
  clearTimeout(autoReplyTimer);
  pendingRequest?.abort();
  const request = (pendingRequest = new AbortController());
  document.body.setAttribute("aria-busy", "true");
  try {
    const response = await fetch(url, { method, signal: request.signal });
    const newDocument = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!newDocument.getElementById("page") || (!response.ok && historyMode !== "keep")) {
      getById("alert").textContent = newDocument.getElementById("error")?.textContent ?? response.statusText;
      selectPoints([]);
      return;
    }
    const isSamePath = new URL(response.url).pathname === location.pathname;
    if (historyMode === "push" && response.url !== location.href) history.pushState(null, "", response.url);
    else if (historyMode !== "keep") history.replaceState(null, "", response.url);
    replacePage(newDocument, historyMode === "keep" || (isSamePath && newDocument.title === document.title));
  } catch {
    if (!request.signal.aborted) {
      getById("alert").textContent = "The explorer does not answer. Is tavern-solve serve running?";
    }
  } finally {
    if (pendingRequest === request) {
      pendingRequest = null;
      document.body.removeAttribute("aria-busy");
    }
  }
}

function replacePage(newDocument, keepFocus) {
  const focusedElement = document.activeElement;
  for (const details of document.querySelectorAll("details[id][open]")) {
    newDocument.getElementById(details.id)?.setAttribute("open", "");
  }
  document.title = newDocument.title;
  getById("page").replaceWith(newDocument.getElementById("page"));
  getById("alert").textContent = "";
  const announcements = [...document.querySelectorAll("[data-announce]")].map((element) => element.textContent);
  getById("announcer").textContent = announcements.join(" ");
  initializePage();
  if (keepFocus) restoreFocus(focusedElement);
  else {
    getById("main").focus({ preventScroll: true });
    scrollTo(0, 0);
  }
}

function restoreFocus(previousElement) {
  // The program's turn has no focusable target, so `focusTargetId` persists until the user's next turn.
  if (!previousElement.matches("body, main")) {
    focusTargetId = previousElement.name === "play" && !previousElement.id ? "moves" : previousElement.id;
  }
  let target = focusTargetId === "moves" ? document.querySelector("#moves button") : getById(focusTargetId);
  if (focusTargetId.startsWith("at-")) target = isUsingKeyboard && (target?.dataset.point ? getTabStop() : target);
  (target && !target.disabled ? target : getById("main")).focus({ preventScroll: true });
}

function initializePage() {
  ({ clickPaths = [], ratings = {} } = JSON.parse(getById("move-data")?.textContent ?? "{}"));
  setTabStop(getPointButtons()[0]);
  selectPoints([]);
  const currentPly = document.querySelector(".history [aria-current]");
  if (currentPly) currentPly.closest(".history").scrollTop = currentPly.offsetTop - 40;
  // The program's move replaces this history entry, so that the back button returns to the user's own turn.
  const replyButton = getById("auto-reply");
  if (replyButton) {
    autoReplyTimer = setTimeout(() => loadPage(buildFormUrl(replyButton.form, replyButton), "replace"), AUTO_REPLY_DELAY_MS);
  }
}

function buildFormUrl(form, submitter) {
  const url = new URL(form.getAttribute("action"), location.href);
  url.search = new URLSearchParams(new FormData(form, submitter));
  return url;
}

// The board

// Plays the move that `points` determine. If they determine none, enables the points that can be clicked next.
function selectPoints(points) {
  if (!getById("move-data")) return;
  selectedPoints = points;
  const matchingPaths = clickPaths.filter(([, clicks]) => points.every((point, index) => clicks[index] === point));
  const completePaths = matchingPaths.filter(([, clicks]) => clicks.length === points.length);
  if (points.length && matchingPaths.every(([move]) => move === completePaths[0]?.[0])) return playMove(completePaths[0][0]);

  const bestMoveByNextPoint = new Map();
  for (const [move, clicks] of matchingPaths) {
    const nextPoint = clicks[points.length];
    if (nextPoint !== undefined && !bestMoveByNextPoint.has(nextPoint)) bestMoveByNextPoint.set(nextPoint, move);
  }
  const origins = new Set(clickPaths.map(([, clicks]) => clicks[0])); // another piece can be selected at any time
  for (const button of getPointButtons()) {
    const { point, label } = button.dataset;
    const isNext = bestMoveByNextPoint.has(point);
    const isSelected = points.includes(point);
    const rating = ratings[bestMoveByNextPoint.get(point)];
    button.disabled = !(isNext || isSelected || (origins.has(point) && isOccupied(button)));
    button.classList.toggle("next", isNext);
    button.classList.toggle("selected", isSelected);
    button.setAttribute("aria-label", [label, isSelected && "selected", rating?.[2]].filter(Boolean).join(", "));
    button.replaceChildren(...(rating ? [createBadge(rating)] : []));
  }
  const nextButtons = [...bestMoveByNextPoint.keys()].map((point) => getById(`at-${point}`));
  setTabStop(nextButtons[0]);
  getById("prompt").textContent = getPrompt(nextButtons);
  getById("choices").replaceChildren(...completePaths.map(createMoveButton), ...(points.length ? [createCancelButton()] : []));
  const matchingMoves = new Set(matchingPaths.map(([move]) => move));
  for (const button of document.querySelectorAll("#moves button:enabled")) {
    button.parentNode.hidden = !matchingMoves.has(button.value);
  }
}

function getPrompt(nextButtons) {
  if (!nextButtons.length) return "";
  if (nextButtons.every(isOccupied)) return selectedPoints.length ? "Now pick a marked piece." : "Pick a piece.";
  return selectedPoints.length ? "Now pick a marked point." : "Pick a point.";
}

function createBadge([kind, text]) {
  return Object.assign(document.createElement("span"), { className: `badge ${kind}`, textContent: text });
}

function createMoveButton([move, , label]) {
  const button = Object.assign(document.createElement("button"), { className: "primary", textContent: `${label} ` });
  if (ratings[move]) button.append(createBadge(ratings[move]));
  button.addEventListener("click", () => playMove(move));
  return button;
}

function createCancelButton() {
  const button = Object.assign(document.createElement("button"), { textContent: "Cancel" });
  button.addEventListener("click", clearSelection);
  return button;
}

function clearSelection() {
  const originButton = getById(`at-${selectedPoints[0]}`);
  selectPoints([]);
  if (isUsingKeyboard) originButton?.focus();
}

function playMove(move) {
  const url = buildFormUrl(getById("action-form"));
  url.searchParams.set("play", move);
  if (isUsingKeyboard) getEnabledPointButtons()[0]?.focus({ preventScroll: true }); // restoreFocus then picks the board
  loadPage(url, "push");
}

function handlePointClick(button) {
  const { point } = button.dataset;
  if (button.classList.contains("next")) selectPoints([...selectedPoints, point]);
  else if (selectedPoints.includes(point)) selectPoints(selectedPoints.slice(0, selectedPoints.lastIndexOf(point)));
  else selectPoints([point]);
  if (isUsingKeyboard && !pendingRequest) (getTabStop() ?? getById("choices").firstChild)?.focus();
}

// Roving tabindex: the board is one stop for the Tab key, and the arrow keys move within it.
function setTabStop(tabStop) {
  for (const button of getPointButtons()) button.tabIndex = button === tabStop ? 0 : -1;
}

// Left and right traverse the points in reading order, so that every point is reachable.
function findNeighbour(button, [dx, dy]) {
  const buttons = getEnabledPointButtons();
  if (dx) return buttons.at((buttons.indexOf(button) + dx) % buttons.length);
  const getDistance = (other) => Math.abs(other.offsetTop - button.offsetTop) + 2 * Math.abs(other.offsetLeft - button.offsetLeft);
  return buttons.filter((other) => (other.offsetTop - button.offsetTop) * dy > 1).sort((a, b) => getDistance(a) - getDistance(b))[0];
}

// The odds form

// The face weights and the dice text are mutually exclusive, so an edit to either resets the other.
function resetOtherDiceFields(editedField) {
  const diceField = getById("dice");
  const weightFields = [...document.querySelectorAll(".faces input")];
  if (editedField === diceField) {
    for (const field of weightFields) field.value = diceField.value.trim() ? "" : "1";
  } else if (diceField.value) {
    diceField.value = "";
    for (const field of weightFields) if (field !== editedField) field.value ||= "1";
  }
}

// Events

document.addEventListener("click", (event) => {
  const link = event.target.closest("#page a[href]");
  const pointButton = event.target.closest(".point[data-point]");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)) {
    event.preventDefault();
    loadPage(link.href, "push");
  } else if (pointButton && !pendingRequest) handlePointClick(pointButton);
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  event.preventDefault();
  if (pendingRequest) return; // the form belongs to the page that is being replaced
  if (form.method === "post") loadPage(form.getAttribute("action"), "replace", "POST");
  else loadPage(buildFormUrl(form, event.submitter), event.submitter?.matches("#auto-reply, .editing *") ? "replace" : "push");
});

document.addEventListener("keydown", (event) => {
  isUsingKeyboard = true;
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select")) return;
  const direction = ARROW_DIRECTIONS[event.key];
  if (event.key === "Escape") {
    getById("alert").textContent = "";
    if (selectedPoints.length) clearSelection();
  } else if (direction && event.target.matches(".point")) {
    event.preventDefault();
    findNeighbour(event.target, direction)?.focus();
  } else if (direction?.[0] || event.key === "[" || event.key === "]") {
    getById(direction?.[0] < 0 || event.key === "[" ? "back" : "forward")?.click();
  }
});

document.addEventListener("input", ({ target }) => target.matches("#dice, .faces input") && resetOtherDiceFields(target));
document.addEventListener("focusin", (event) => event.target.matches(".point") && setTabStop(event.target));
document.addEventListener("pointerdown", () => {
  isUsingKeyboard = false;
  getById("alert").textContent = "";
});
addEventListener("popstate", () => loadPage(location.href, "keep"));

initializePage();
