// One recording's rows: along its waveform, in a table, to listen to and to download.
export const $ = (id) => document.getElementById(id);

const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7b52ab", "#8c6d31"];
const NO_CLASS = "#8a93a0";
const PEAK_SAMPLES = 256;
const LEAST_PX_PER_S = 12, MOST_PX = 8000;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children); // Text is never read as markup.
  return made;
}

function clock(seconds) {
  const tenths = Math.round(10 * seconds);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const runs = /^\s*[=+\-@]/.test(value) && !Number.isFinite(Number(value)); // In a spreadsheet.
  return `"${runs ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

export class Results {
  rows = [];
  blocks = [];
  peaks = [];
  samples = 0;
  rate = 16000;

  constructor(name, classes) {
    Object.assign(this, { name, classes });
    $("name").textContent = name;
    $("marks").replaceChildren();
    $("table").replaceChildren();
    $("score").textContent = classes.length ? "Score" : "";
    $("download").onclick = () => this.download();
    $("download").disabled = true;
    $("results").hidden = false;
  }

  get seconds() {
    return Math.max(this.samples / this.rate, this.rows.at(-1)?.end ?? 0, 0.1);
  }

  addSamples(block, rate) {
    this.blocks.push(block);
    this.samples += block.length;
    this.rate = rate;
    for (let first = 0; first < block.length; first += PEAK_SAMPLES) {
      const part = block.subarray(first, first + PEAK_SAMPLES);
      this.peaks.push(part.reduce((peak, sample) => Math.max(peak, Math.abs(sample)), 0));
    }
    this.draw();
  }

  addRows(rows) {
    for (const row of rows) {
      if (row.start === null) continue; // It only says that there is no event.
      const place = this.classes.indexOf(row.prediction);
      const text = typeof row.prediction === "number" ? row.prediction.toPrecision(3) : row.prediction;
      const score = row[`score_${row.prediction}`];
      const span = `${clock(row.start)}–${clock(row.end)}`;
      const play = () => this.play(row, [mark, line]);
      const mark = element("div", { title: `${span} ${text ?? row.warning}`, onclick: play }, text ?? "");
      const line = element("tr", {},
        element("td", {}, element("button", { ariaLabel: `Play ${span}`, onclick: play }, span)),
        element("td", {}, element("b", {}, text ?? "no result"), element("small", {}, row.warning)),
        element("td", {}, score == null ? "" : `${Math.round(100 * score)} %`));
      const colour = text === null ? NO_CLASS : COLOURS[Math.max(place, 0) % COLOURS.length];
      for (const one of [mark, line]) one.style.setProperty("--colour", colour);
      mark.style.left = `calc(${row.start} * var(--second))`;
      mark.style.width = `calc(${row.end - row.start} * var(--second))`;
      $("marks").append(mark);
      $("table").append(line);
      this.rows.push({ ...row, file: this.name });
    }
    $("download").disabled = !this.rows.length;
    this.draw();
  }

  draw() {
    const canvas = $("wave"), { seconds, peaks } = this;
    $("timeline").style.width = `${Math.min(LEAST_PX_PER_S * seconds, MOST_PX)}px`;
    $("timeline").style.setProperty("--second", `${100 / seconds}%`);
    $("length").textContent = clock(seconds);
    canvas.width = Math.min(canvas.clientWidth * devicePixelRatio, MOST_PX);
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const pen = canvas.getContext("2d"), middle = 0.57 * canvas.height;
    const scale = (0.4 * canvas.height) / peaks.reduce((a, b) => Math.max(a, b), 0.02);
    const step = (seconds * this.rate) / PEAK_SAMPLES / canvas.width;
    pen.fillStyle = "#5c6675";
    for (let x = 0; x < canvas.width; x++) {
      const height = scale * Math.max(0, ...peaks.slice(x * step, (x + 1) * step + 1));
      pen.fillRect(x, middle - height, 1, 2 * height + 1);
    }
  }

  stop() {
    this.playing?.source.stop();
    this.playing?.shown.forEach((one) => one.classList.remove("playing"));
    this.playing = null;
  }

  play(row, shown) {
    const again = this.playing?.row === row;
    this.stop();
    const first = Math.round(row.start * this.rate);
    const length = Math.min(Math.round(row.end * this.rate), this.samples) - first;
    if (again || length <= 0) return;
    const buffer = new AudioBuffer({ length, sampleRate: this.rate });
    let at = -first;
    for (const block of this.blocks) {
      if (at < length) buffer.copyToChannel(block.subarray(Math.max(-at, 0)), 0, Math.max(at, 0));
      at += block.length;
    }
    const speaker = (Results.speaker ??= new AudioContext());
    const source = new AudioBufferSourceNode(speaker, { buffer });
    source.connect(speaker.destination);
    source.onended = () => this.playing?.source === source && this.stop();
    source.start();
    shown.forEach((one) => one.classList.add("playing"));
    this.playing = { row, source, shown };
  }

  download() {
    const lines = [Object.keys(this.rows[0]), ...this.rows.map(Object.values)];
    const text = lines.map((cells) => `${cells.map(csvCell).join(",")}\n`);
    const href = URL.createObjectURL(new Blob(text, { type: "text/csv" }));
    element("a", { href, download: `${this.name.replace(/\.\w+$/, "")}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 10_000);
  }
}
