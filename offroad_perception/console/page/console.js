// The page asks for each picture when it has drawn the last, so a slow browser only skips some.
// It judges staleness on its own clock, and so needs nothing to arrive to raise the banner.

const STALE_AFTER_S = 0.5;
const TICK_S = 0.05;
const SILENT_AFTER_S = 1;
const MAP_OLD_AFTER_S = 3;
const WISH_PATIENCE_S = 4;

const $ = (id) => document.getElementById(id);
const now = () => performance.now() / 1000;
const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));

let status = {};
let answeredAt = -Infinity; // when the console last answered
let statusAt = -Infinity; // when the receiver last spoke
let refusal = "";
let picture = { number: 0, arrivedAt: -Infinity };
let wished = null;
let styleBeforeCamera = "soft";

async function ask(path, options = {}) {
  const response = await fetch(path, {
    headers: { "X-Console-Key": location.hash || "#" },
    signal: AbortSignal.timeout(3000),
    ...options,
  });
  refusal = response.status === 403 ? await response.text() : "";
  if (!response.ok) throw new Error(refusal || (await response.text()));
  answeredAt = now();
  return response;
}

async function forever(pauseS, step) {
  for (;;) {
    try {
      await step();
      if (pauseS) await sleep(pauseS);
    } catch {
      await sleep(0.5); // the banner tells of it
    }
  }
}

async function draw(canvas, response) {
  const blob = await response.blob();
  if (!blob.size) return false;
  const bitmap = await createImageBitmap(blob);
  if (canvas.width !== bitmap.width || canvas.height !== bitmap.height) {
    [canvas.width, canvas.height] = [bitmap.width, bitmap.height];
  }
  canvas.getContext("2d").drawImage(bitmap, 0, 0);
  bitmap.close();
  return true;
}

async function fetchPicture() {
  const askedAt = now();
  const response = await ask(`picture?${picture.number}`);
  if (await draw($("picture"), response)) {
    picture = {
      number: Number(response.headers.get("X-Number")),
      arrivedAt: askedAt + Number(response.headers.get("X-Arrived-S")),
    };
  }
}

async function fetchStatus() {
  status = await (await ask("status")).json();
  statusAt = now() - status.silent_s;
  showLists();
}

function write(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

const duration = (s) => (s < 0.995 ? `${Math.round(1000 * s)} ms` : `${s.toFixed(s < 60 ? 1 : 0)} s`);
const bits = (n) => (n < 999500 ? `${Math.round(n / 1e3)}k` : `${+(n / 1e6).toFixed(2)}M`);

function whyStale(ageS) {
  if (refusal) return refusal;
  if (now() - answeredAt > SILENT_AFTER_S) return "this page has lost the console";
  if (now() - statusAt > SILENT_AFTER_S) return "the receiver is silent";
  if (status.stale) return status.stale;
  return ageS + TICK_S > STALE_AFTER_S ? "pictures are not reaching this page" : "";
}

function showBanner() {
  const sinceStatus = now() - statusAt;
  const ageS = status.stale
    ? (status.age_s ?? Infinity) + sinceStatus
    : (status.latency_s ?? 0) + now() - picture.arrivedAt;
  const cause = whyStale(ageS);
  const seen = picture.number > 0 && Number.isFinite(ageS);
  document.body.classList.toggle("stale", Boolean(cause));
  write("headline", seen ? `STALE ${ageS.toFixed(1)} s` : "NO PICTURE");
  write("cause", cause);
  return seen ? ageS : null;
}

function showFigures() {
  const ageS = showBanner();
  const heard = now() - statusAt < SILENT_AFTER_S;
  write("age", ageS === null ? "–" : (status.clocks_compared ? "" : "≥ ") + duration(ageS));
  write("rate", heard ? `${Math.round(status.frame_rate)} /s` : "–");
  write("bitrate", heard ? bits(status.bitrate) : "–");
  write("loss", heard && status.frame_rate ? `${(100 * status.loss).toFixed(1)} %` : "–");
  write("cap", status.cap ? `(cap ${bits(status.cap)})` : "");
  write("warning", status.warning ?? "");
  const mapAgeS = (status.map_age_s ?? Infinity) + now() - statusAt;
  const old = mapAgeS > MAP_OLD_AFTER_S;
  $("map").classList.toggle("old", old);
  write("map-note", !old ? "" : Number.isFinite(mapAgeS) ? `${duration(mapAgeS)} old` : "none yet");
  if (!heard) $("nodes").replaceChildren(item("receiver: silent", "error"));
  followWish();
}

function item(text, className, colour) {
  const [entry, swatch] = [document.createElement("li"), document.createElement("i")];
  entry.className = className;
  if (colour) swatch.style.backgroundColor = `rgb(${colour.map(Number)})`;
  entry.append(swatch, text);
  return entry;
}

function showLists() {
  if (now() - statusAt > SILENT_AFTER_S) return;
  const nodes = (status.nodes ?? []).map(([name, level, message]) =>
    item(level ? `${name}: ${message}` : name, ["ok", "warn"][level] ?? "error"),
  );
  $("nodes").replaceChildren(...nodes);
  const classes = (status.legend ?? []).map(([name, ...colour]) =>
    item(name.replaceAll("_", " "), "", colour),
  );
  $("legend").replaceChildren(...classes);
  // A button shows what the robot says it is doing, not what was last pressed.
  for (const [group, value] of [["styles", status.style], ["bitrates", status.cap]]) {
    for (const button of $(group).children) {
      button.setAttribute("aria-pressed", button.value === String(value));
    }
  }
}

async function wish(values) {
  const style = currentStyle();
  if (style && style !== "camera") styleBeforeCamera = style;
  wished = { ...values, at: now() };
  write("notice", "asking the robot…");
  await ask("wish", { method: "POST", body: JSON.stringify(values) }).catch(() => {});
}

function followWish() {
  if (!wished) return;
  const granted = wished.style ? wished.style === status.style : wished.bitrate === status.cap;
  if (granted || now() - wished.at > WISH_PATIENCE_S) {
    write("notice", granted ? "" : "the robot did not answer");
    wished = null;
  }
}

const currentStyle = () => wished?.style ?? status.style;

for (const button of $("styles").children) button.onclick = () => wish({ style: button.value });
for (const button of $("bitrates").children) button.onclick = () => wish({ bitrate: +button.value });
addEventListener("keydown", (event) => {
  const plain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
  if (plain && event.key.toLowerCase() === "c") {
    wish({ style: currentStyle() === "camera" ? styleBeforeCamera : "camera" });
  }
});

setInterval(showBanner, 1000 * TICK_S);
setInterval(showFigures, 250);
forever(0, fetchPicture);
forever(0.2, fetchStatus);
forever(0.25, async () => draw($("costs"), await ask("map")));
