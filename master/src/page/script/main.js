// Shows the state that came with the page. A live page then follows the job to its end.

const REFRESH_MILLISECONDS = 1000;

const data = JSON.parse(byId("data").textContent);
let state = data.state;
let masterIsSilent = false;

function showAll() {
  document.title = data.job;
  show("job", data.job);
  showHeader(state, masterIsSilent);
  showFailure(state.progress.failure);
  showTiles(state.progress);
  showLostWorkers(state.workers);
  showSteps(state);
  showRates(state);
  showTimeline(state);
  showSlowest(state);
  showHeaviestParts(state.shuffles);
  showShuffles(state.shuffles);
  showLogs(state);
  showCounters(state.progress);
}

// After an interruption a new master may go on with the job.
function isOver() {
  return state.phase === "Complete" || state.phase === "Failed";
}

async function fetchState(path) {
  try {
    const response = await fetch(path);
    return await response.json();
  } catch {
    return null;
  }
}

function pause() {
  return new Promise((resolve) => setTimeout(resolve, REFRESH_MILLISECONDS));
}

async function followState() {
  while (!isOver()) {
    const stateWhenAsked = state;
    const news = await fetchState("state");
    // If the end has come meanwhile, this reply may be the older of the two.
    if (state === stateWhenAsked) {
      masterIsSilent = !news;
      state = news ?? state;
      showAll();
    }
    await pause();
  }
}

// The master answers this request as it ends.
async function followEnd() {
  while (!isOver()) {
    const news = await fetchState("end");
    // The long request may also be cut by a proxy, which says nothing about the master.
    if (news) {
      masterIsSilent = false;
      state = news;
      showAll();
    }
    await pause();
  }
}

showAll();
addEventListener("resize", showAll);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", showAll);
if (data.live) {
  followState();
  followEnd();
}
