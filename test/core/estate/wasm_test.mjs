// The WebAssembly module in Node: node wasm_test.mjs BUILD_FOLDER
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { BUILD, askProvider, hex } from "./peer.mjs";
import { FOLDERS, outsideCases } from "./vectors.mjs";

const load = (name) => import(pathToFileURL(`${BUILD}/wasm/${name}.mjs`));

let seed = 0;
const randomBytes = (size) => createHash("shake128", { outputLength: size }).update(`${seed++}`).digest();

function makeMessage(variant, aadSize, size) {
  const [key, nonce, aad, input] = [16, 16, aadSize, size].map(randomBytes);
  return { variant, key, nonce, aad, input };
}

for (const variant of Object.keys(FOLDERS)) {
  const cases = outsideCases(variant);
  test(`${variant} agrees with the outside vectors`, { skip: !cases && "no outside vectors" }, async () => {
    const { open, seal } = await load("estate");
    for (const { Key, Nonce, AD, PT, CT } of cases) {
      const [key, nonce, aad, message, sealed] = [Key, Nonce, AD, PT, CT].map((text) => Buffer.from(text, "hex"));
      assert.equal(hex(seal(variant, key, nonce, message, aad)), CT);
      assert.equal(hex(open(variant, key, nonce, sealed, aad)), PT);
    }
  });

  test(`${variant} exchanges messages with the provider in both directions`, async () => {
    const { open, seal } = await load("estate");
    const sizes = [...Array(35).keys(), 1000];
    const messages = sizes.flatMap((size) => [0, 5, 16, 33].map((aadSize) => makeMessage(variant, aadSize, size)));
    messages.push(makeMessage(variant, 70000, 140000)); // Makes the memory grow.
    const plaintexts = messages.map(({ input }) => hex(input));

    const ours = messages.map((m) => ({ ...m, input: seal(variant, m.key, m.nonce, m.input, m.aad) }));
    assert.deepEqual(askProvider("open", ours).map(hex), plaintexts);
    const theirs = askProvider("seal", messages);
    assert.deepEqual(messages.map((m, i) => hex(open(variant, m.key, m.nonce, theirs[i], m.aad))), plaintexts);
  });

  test(`${variant} refuses every flipped bit`, async () => {
    const { AuthenticationError, open, seal } = await load("estate");
    const { key, nonce, aad, input } = makeMessage(variant, 17, 19);
    const sealed = seal(variant, key, nonce, input, aad);
    for (const bytes of [nonce, aad, sealed]) {
      for (let bit = 0; bit < 8 * bytes.length; ++bit) {
        bytes[bit >> 3] ^= 1 << bit % 8;
        assert.throws(() => open(variant, key, nonce, sealed, aad), AuthenticationError);
        bytes[bit >> 3] ^= 1 << bit % 8;
      }
    }
    assert.equal(hex(open(variant, key, nonce, sealed, aad)), hex(input));
  });

  test(`${variant} leaves no key or plaintext in its memory`, async () => {
    const [{ open, seal }, { memory }] = await Promise.all([load("estate"), load("instance")]);
    const { key, nonce, input } = makeMessage(variant, 0, 64);
    open(variant, key, nonce, seal(variant, key, nonce, input));
    for (const secret of [key, input.subarray(0, 16), input.subarray(48)]) {
      assert.equal(Buffer.from(memory.buffer).indexOf(secret), -1);
    }
  });
}

test("bad arguments get an error that names them", async () => {
  const { AuthenticationError, VARIANTS, open, seal } = await load("estate");
  assert.deepEqual(VARIANTS, Object.keys(FOLDERS));
  const { variant, key, nonce, input } = makeMessage(VARIANTS[0], 0, 15);
  assert.throws(() => seal("AES", key, nonce, input), /RangeError: the variant must be one of ESTATE-TWEAES-128/);
  assert.throws(() => seal(variant, input, nonce, input), /RangeError: the key must be 16 bytes, not 15/);
  assert.throws(() => seal(variant, key, input, input), /RangeError: the nonce must be 16 bytes, not 15/);
  assert.throws(() => seal(variant, key, nonce, "text"), /TypeError: the message must be a Uint8Array/);
  assert.throws(() => seal(variant, key, nonce, input, [1]), /TypeError: the associated data must be a Uint8Array/);
  assert.throws(() => seal(variant, key, nonce, new Uint8Array(2 ** 30), input), /RangeError: .* 1 GiB/);
  assert.throws(() => open(variant, key, nonce, input), AuthenticationError);
});
