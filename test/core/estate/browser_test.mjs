// The example page and the WebAssembly module in Chromium: node browser_test.mjs BUILD_FOLDER CHROMIUM
import assert from "node:assert/strict";
import { test } from "node:test";

import { withPage } from "./chromium.mjs";
import { BUILD, askProvider, hex } from "./peer.mjs";
import { FOLDERS, outsideCases } from "./vectors.mjs";

// These three run in the page.
async function waitForScript() {
  while (document.readyState === "loading") await new Promise((resume) => setTimeout(resume, 20));
  await import("/examples/browser/page.mjs");
}

function fillAndClick({ button, ...values }) {
  for (const [id, value] of Object.entries(values)) document.getElementById(id).value = value;
  document.getElementById(button).click();
  const fields = Array.from(document.querySelectorAll("input, textarea"), ({ id, value }) => [id, value]);
  return { ...Object.fromEntries(fields), status: document.getElementById("status").textContent };
}

async function sealAndOpen({ variant, cases }) {
  const { open, seal } = await import("/wasm/estate.mjs");
  return cases.map(({ Key, Nonce, AD, PT, CT }) => {
    const [key, nonce, aad, message, sealed] = [Key, Nonce, AD, PT, CT].map((text) => Uint8Array.fromHex(text));
    return [seal(variant, key, nonce, message, aad).toHex(), open(variant, key, nonce, sealed, aad).toHex()];
  });
}

const TEXT = "Glätte auf der Brücke 🚧 </textarea><b>";
const AAD = "車両 17";

async function checkExchange(evaluate, variant) {
  const page = await evaluate(fillAndClick, { button: "seal", variant, aad: AAD, message: TEXT });
  const [key, nonce, input] = [page.key, page.nonce, page.sealed].map((text) => Buffer.from(text, "hex"));
  const message = { variant, key, nonce, aad: Buffer.from(AAD) };
  assert.equal(askProvider("open", [{ ...message, input }])[0].toString(), TEXT);

  const [reply] = askProvider("seal", [{ ...message, input: Buffer.from(`Re: ${TEXT}`) }]);
  assert.equal((await evaluate(fillAndClick, { button: "open", sealed: hex(reply) })).message, `Re: ${TEXT}`);

  reply[0] ^= 1;
  const refused = await evaluate(fillAndClick, { button: "open", message: "untouched", sealed: hex(reply) });
  assert.match(refused.status, /^Failed: the message was changed/);
  assert.equal(refused.message, "untouched");
}

test("in Chromium", (suite) =>
  withPage(process.argv[3], BUILD, "examples/browser/index.html", async (evaluate) => {
    await evaluate(waitForScript);
    for (const variant of Object.keys(FOLDERS)) {
      await suite.test(`the page exchanges ${variant} text with the provider`, () => checkExchange(evaluate, variant));

      const cases = outsideCases(variant);
      const skip = !cases && "no outside vectors";
      await suite.test(`${variant} agrees with the outside vectors`, { skip }, async () => {
        assert.deepEqual(await evaluate(sealAndOpen, { variant, cases }), cases.map(({ CT, PT }) => [CT, PT]));
      });
    }
    await suite.test("the page explains a bad key", async () => {
      const status = async (key) => (await evaluate(fillAndClick, { button: "seal", key })).status;
      assert.equal(await status("0g"), "Failed: the key must be pairs of hex digits.");
      assert.equal(await status("00 11"), "Failed: the key must be 16 bytes, not 2.");
    });
  }));
