// From a file or the microphone to the service, and its rows to the results.
import { $, Results } from "./results.js";

const UNREACHABLE = "The service cannot be reached. Check that it still runs, and try again.";
const MICROPHONE_PROBLEMS = {
  NotAllowedError: "The microphone was refused. Allow it in this site's settings, beside the address, and try again.",
  NotFoundError: "No microphone was found. Connect one, or choose a file.",
  NotReadableError: "The microphone cannot be opened. Another program may be using it.",
};

let model, results, lastFile, stopListening;
let token = "";

function show({ status = "", problem = "", busy = false, listening = false }) {
  $("status").textContent = status;
  $("problem").textContent = problem;
  $("progress").hidden = !busy;
  $("progress").removeAttribute("value");
  $("choose").disabled = $("rows").disabled = busy || listening;
  $("speak").ariaDisabled = busy; // Not disabled, which would lose the keyboard's place.
  $("speak").textContent = listening ? "Stop listening" : "Use the microphone";
  $("speak").classList.toggle("recording", listening);
}

function begin(name) {
  results?.stop();
  results = new Results(name, model.classes);
}

function summary() {
  const found = results.rows.filter((row) => row.prediction !== null).length;
  return found ? `${found} ${found === 1 ? "result" : "results"}. Choose one to hear it.` : "Nothing was found.";
}

async function load() {
  const answer = await fetch("model", { headers: { Authorization: `Bearer ${token}` } }).catch(() => null);
  $("unlock").hidden = answer?.status !== 401;
  if (!answer?.ok) {
    return show({ problem: $("unlock").hidden ? UNREACHABLE : token && "That is not the token." });
  }
  model = await answer.json();
  const { max_megabytes, max_seconds } = model.limits;
  $("title").replaceChildren("Predicting ", Object.assign(document.createElement("em"), { textContent: model.label }));
  $("about").textContent = model.classes.slice(model.events ? 1 : 0).join(", ") || `A rating, from ${model.rating_range.join(" to ")} in training`;
  $("limits").textContent = `It may have ${max_megabytes} MB and last ${+(max_seconds / 60).toFixed(1)} minutes.`;
  if (model.events) $("rows").replaceChildren(new Option("each event", ""));
  $("rows").selectedIndex = model.speech === false ? 1 : 0;
  $("input").hidden = false;
  show({});
}

function upload(file) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest(); // Unlike fetch, it tells how far an upload is.
    request.open("POST", `predict?${$("rows").value}`);
    request.setRequestHeader("Authorization", `Bearer ${token}`);
    request.responseType = "json";
    request.upload.onprogress = (event) => ($("progress").value = event.loaded / (event.total || 1));
    request.upload.onload = () => show({ status: `Analysing ${file.name}…`, busy: true });
    request.onerror = () => reject(new Error(UNREACHABLE));
    request.onload = () => request.status === 200
      ? resolve(request.response)
      : reject(new Error(request.response?.error ?? `The service failed (${request.status}).`));
    request.send(file);
  });
}

async function decode(file) {
  const audio = await new OfflineAudioContext(1, 1, 16000).decodeAudioData(await file.arrayBuffer());
  const mono = new Float32Array(audio.length);
  for (let channel = 0; channel < audio.numberOfChannels; channel++) {
    audio.getChannelData(channel).forEach((sample, n) => (mono[n] += sample / audio.numberOfChannels));
  }
  return mono;
}

async function analyse(file) {
  if (!file || !model || $("choose").disabled) return;
  const focused = document.activeElement;
  lastFile = file;
  results?.stop();
  $("results").hidden = true;
  show({ status: `Sending ${file.name}…`, busy: true });
  try {
    const { max_megabytes } = model.limits;
    if (file.size > 1e6 * max_megabytes) throw new Error(`The file is larger than ${max_megabytes} MB.`);
    const rows = await upload(file);
    const samples = await decode(file).catch(() => null);
    begin(file.name);
    if (samples) results.addSamples(samples, 16000);
    results.addRows(rows);
    show({ status: summary(), problem: samples ? "" : "This browser cannot draw or play the file's format." });
  } catch (error) {
    show({ problem: `${file.name}: ${error.message}` });
  }
  focused.focus();
}

async function listen() {
  if (!navigator.mediaDevices) {
    return show({ problem: "Browsers allow the microphone only on localhost or over HTTPS. Choose a file instead." });
  }
  show({ status: "Waiting for the microphone…", busy: true });
  const context = new AudioContext();
  let microphone;
  try {
    // These would change the very qualities that the model listens for.
    const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
    await context.audioWorklet.addModule("page/recorder.js");
    microphone = await navigator.mediaDevices.getUserMedia({ audio });
  } catch (error) {
    context.close();
    return show({ problem: MICROPHONE_PROBLEMS[error.name] ?? `The microphone cannot be used: ${error.message}` });
  }

  const query = new URLSearchParams($("rows").value);
  Object.entries({ sampling_rate: context.sampleRate, format: "float32", token }).forEach((pair) => query.set(...pair));
  const socket = new WebSocket(new URL(`stream?${query}`, location).href.replace(/^http/, "ws"));
  const recorder = new AudioWorkletNode(context, "recorder", { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" });
  let problem = "";

  function release() {
    stopListening = recorder.port.onmessage = null;
    microphone.getTracks().forEach((track) => track.stop());
    if (context.state !== "closed") context.close();
  }
  socket.onopen = () => {
    lastFile = null;
    begin("microphone");
    show({ status: "Listening. Results appear as they end.", listening: true });
    context.createMediaStreamSource(microphone).connect(recorder);
    stopListening = microphone.getTracks()[0].onended = () => {
      release();
      show({ status: "Finishing…", busy: true });
      socket.send("end");
    };
  };
  recorder.port.onmessage = ({ data }) => {
    socket.send(data);
    results.addSamples(data, context.sampleRate);
    $("scroller").scrollLeft = $("scroller").scrollWidth;
    if (results.seconds >= model.limits.max_seconds) { // The page holds all samples, to play them.
      problem = "Listening stopped at the longest recording that this page takes.";
      stopListening();
    }
  };
  socket.onmessage = ({ data }) => {
    const answer = JSON.parse(data);
    if (answer.error) problem = answer.error;
    else results.addRows(answer);
  };
  socket.onclose = ({ code }) => {
    release();
    show({ status: results && !lastFile ? summary() : "", problem: problem || (code === 1000 ? "" : UNREACHABLE) });
  };
}

$("unlock").onsubmit = (event) => {
  event.preventDefault();
  token = $("token").value.trim();
  load();
};
$("choose").onclick = () => $("file").click();
$("file").onchange = () => {
  analyse($("file").files[0]);
  $("file").value = "";
};
$("rows").onchange = () => analyse(lastFile);
$("speak").onclick = () => $("progress").hidden && (stopListening ?? listen)();
for (const kind of ["dragover", "dragleave", "drop"]) {
  addEventListener(kind, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", kind === "dragover");
    if (kind === "drop") analyse(event.dataTransfer.files[0]);
  });
}
addEventListener("resize", () => results?.draw());
load();
