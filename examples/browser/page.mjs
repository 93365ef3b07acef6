// Connects the page's fields to seal and open.
import { VARIANTS, open, seal } from "../../wasm/estate.mjs";

/** @type {(id: string) => HTMLInputElement} */
const field = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @type {(bytes: Uint8Array) => string} */
const toHex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");

/** @type {(id: string, name: string) => Uint8Array} */
function readHex(id, name) {
  const hex = field(id).value.replace(/\s/g, "");
  if (hex.length % 2 !== 0 || /[^0-9a-f]/i.test(hex)) throw new RangeError(`${name} must be pairs of hex digits`);
  return Uint8Array.from(hex.match(/../g) || [], (pair) => parseInt(pair, 16));
}

/** @type {(id: string) => Uint8Array} */
const readText = (id) => new TextEncoder().encode(field(id).value);

/** @type {(id: string) => void} */
function randomize(id) {
  field(id).value = toHex(crypto.getRandomValues(new Uint8Array(16)));
}

/** @type {(operation: typeof seal, input: Uint8Array) => Uint8Array} */
function apply(operation, input) {
  const variant = /** @type {import("../../wasm/estate.mjs").Variant} */ (field("variant").value);
  return operation(variant, readHex("key", "the key"), readHex("nonce", "the nonce"), input, readText("aad"));
}

// Makes a button show what its action returns or throws.
/** @type {(id: string, action: () => string) => void} */
function onClick(id, action) {
  field(id).disabled = false;
  field(id).addEventListener("click", () => {
    try {
      field("status").textContent = action();
      field("status").className = "";
    } catch (error) {
      field("status").textContent = `Failed: ${/** @type {Error} */ (error).message}.`;
      field("status").className = "failed";
    }
  });
}

onClick("seal", () => {
  const message = readText("message");
  field("sealed").value = toHex(apply(seal, message));
  return `Sealed ${message.length} bytes.`;
});

onClick("open", () => {
  const message = apply(open, readHex("sealed", "the sealed message"));
  field("message").value = new TextDecoder().decode(message);
  return `Opened ${message.length} bytes, which are genuine.`;
});

onClick("new-nonce", () => {
  randomize("nonce");
  return "Chose a new nonce.";
});

field("variant").append(...VARIANTS.map((variant) => new Option(variant)));
randomize("key");
randomize("nonce");
field("status").textContent = "Ready, with a random key and nonce.";
