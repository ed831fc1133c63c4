// Every page works without this. It refreshes boards, and keeps a chosen file between previews.

const POLL_MILLISECONDS = 4000;
const main = document.querySelector("main");
const status = document.getElementById("status");

async function pageOf(response) {
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

function replaceKeepingFocus(region, fresh) {
  const focusable = "a, button, input, [tabindex]";
  const nameOf = (each) => each.id || each.getAttribute("href") || each.ariaLabel || each.textContent;
  const focused = region.contains(document.activeElement) ? document.activeElement : null;
  region.replaceWith(fresh);
  if (!focused) return;
  const twin = [...fresh.querySelectorAll(focusable)].find((each) => nameOf(each) === nameOf(focused));
  if (twin && focused.matches("input")) twin.value = focused.value;
  twin?.focus({ preventScroll: true });
}

// Returns whether to go on asking.
async function refresh() {
  const asked = await fetch(main.dataset.stampAt);
  if ([401, 403, 404].includes(asked.status)) return false;
  if (!asked.ok) throw new Error(asked.statusText);
  if ((await asked.text()) === main.dataset.stamp) return true;
  const response = await fetch(location.href);
  if (response.status >= 429) throw new Error(response.statusText);
  if (!response.ok) return false;
  const page = await pageOf(response);
  // A tournament's first outcome brings the controls too.
  if (!main.querySelector(".controls") && page.querySelector(".controls")) location.reload();
  for (const region of main.querySelectorAll("[data-live]")) {
    replaceKeepingFocus(region, page.getElementById(region.id));
  }
  main.dataset.stamp = page.querySelector("main").dataset.stamp;
  status.textContent = `Updated at ${new Date().toISOString().slice(11, 19)}.`;
  return true;
}

async function watch() {
  const offline = "The service is not answering, so this page may be out of date.";
  for (;;) {
    await new Promise((wake) => setTimeout(wake, POLL_MILLISECONDS));
    if (document.hidden) continue;
    try {
      if (!(await refresh())) break;
      if (status.textContent === offline) status.textContent = "";
    } catch {
      status.textContent = offline;
    }
  }
  status.textContent = "This page no longer updates itself. Reload it.";
}

function notice(text) {
  return Object.assign(document.createElement("p"), { className: "notice", textContent: text });
}

async function send(event) {
  event.preventDefault();
  const form = event.target;
  const result = document.getElementById("result");
  if (form.ariaBusy) return;
  const body = new FormData(form, event.submitter);
  form.ariaBusy = "true";
  result.replaceChildren(notice("Reading the file…"));
  try {
    if (body.get("file").size > Number(form.elements.file.dataset.most)) {
      result.replaceChildren(notice("This file is past the limit. Split it, or save it as Parquet."));
    } else {
      const response = await fetch(form.getAttribute("action"), { method: "POST", body });
      const page = await pageOf(response);
      const answer = page.getElementById("result") ?? page.querySelector("main [role=alert]");
      const failed = notice(`The service answered ${response.status}. Reload this page, and try again.`);
      result.replaceChildren(...(answer?.childNodes ?? [failed]));
    }
  } catch {
    result.replaceChildren(notice("No answer came. If the file has changed, choose it again."));
  }
  form.ariaBusy = null;
  result.focus();
}

if (main.dataset.stamp) watch();

const upload = document.getElementById("upload");
upload?.addEventListener("submit", send);
// What is imported must be what was previewed.
upload?.addEventListener("input", () => {
  upload.querySelector("[value=import]")?.replaceWith(notice("Preview the file again to import it."));
});
