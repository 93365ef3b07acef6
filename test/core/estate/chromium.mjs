// Opens a page of the build folder in headless Chromium, which is driven through its DevTools pipe and can reach only a
// loopback server.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";

const FLAGS = [
  "--headless",
  "--remote-debugging-pipe",
  "--no-sandbox", // Containers and root have none, and the only page is ours.
  "--no-first-run",
  "--no-proxy-server",
  "--disable-gpu",
  "--disable-dev-shm-usage",
  "--disable-background-networking",
  "--disable-component-update",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

async function serve(folder) {
  const server = createServer((request, response) => {
    const path = new URL(request.url, "http://127.0.0.1").pathname;
    const type = path.endsWith(".mjs") ? "text/javascript" : "text/html";
    readFile(join(folder, path)).then(
      (body) => response.writeHead(200, { "Content-Type": type }).end(body),
      () => response.writeHead(404).end(),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

// Returns a function that sends one command and waits for its result. Messages are JSON, each ended by a zero byte.
function connect(browser) {
  let unread = "";
  let lastId = 0;
  browser.stdio[4].setEncoding("utf8").on("data", (chunk) => {
    const messages = (unread + chunk).split("\0");
    unread = messages.pop();
    for (const message of messages.map((text) => JSON.parse(text))) browser.emit(`reply ${message.id}`, message);
  });
  browser.on("exit", () => browser.emit(`reply ${lastId}`, { error: { message: "Chromium has ended" } }));
  return async (method, params, sessionId) => {
    browser.stdio[3].write(`${JSON.stringify({ id: ++lastId, method, params, sessionId })}\0`);
    const [{ error, result }] = await once(browser, `reply ${lastId}`);
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  };
}

// Calls `use(evaluate)`, where `evaluate(function, argument)` runs in the page, and passes values as JSON.
export async function withPage(chromium, folder, path, use) {
  const server = await serve(folder);
  const profile = await mkdtemp(join(tmpdir(), "convoy-chromium-"));
  const browser = spawn(chromium, [...FLAGS, `--user-data-dir=${profile}`], {
    stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"],
  });
  const ended = once(browser, "close");
  try {
    const send = connect(browser);
    const { targetId } = await send("Target.createTarget", { url: "about:blank" });
    const { sessionId } = await send("Target.attachToTarget", { targetId, flatten: true });
    await send("Page.navigate", { url: `http://127.0.0.1:${server.address().port}/${path}` }, sessionId);
    await use(async (action, argument) => {
      const expression = `(${action})(${JSON.stringify(argument)})`;
      const reply = await send("Runtime.evaluate", { expression, awaitPromise: true, returnByValue: true }, sessionId);
      if (reply.exceptionDetails) throw new Error(reply.exceptionDetails.exception.description);
      return reply.result.value;
    });
  } finally {
    browser.kill();
    await ended;
    server.close();
    await rm(profile, { recursive: true, maxRetries: 10 });
  }
}
