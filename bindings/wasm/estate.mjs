// ESTATE in WebAssembly: checks arguments and moves bytes in and out. estate.d.mts describes the interface.
import { crypt, heapBase, memory, stackTop } from "./instance.mjs";

/** @type {typeof import("./estate.mjs").VARIANTS} */
export const VARIANTS = Object.freeze(["ESTATE-TWEAES-128", "SESTATE-TWEAES-128-6", "ESTATE-TWEGIFT-128"]);

export class AuthenticationError extends Error {}
AuthenticationError.prototype.name = "AuthenticationError";

const BLOCK_SIZE = 16;
const PAGE_SIZE = 65536;
const MAX_SIZE = 2 ** 30;
const EMPTY = new Uint8Array(0);

// The stack starts memory, and estate.c takes its arguments from the heap.
const STACK_SIZE = stackTop.value;
const KEY = heapBase.value;
const NONCE = KEY + BLOCK_SIZE;
const AAD = NONCE + BLOCK_SIZE;

let heap = new Uint8Array(memory.buffer);

/** @type {(name: string, value: unknown, size: number | null) => void} */
function checkBytes(name, value, size) {
  if (!(value instanceof Uint8Array)) throw new TypeError(`${name} must be a Uint8Array`);
  if (size && value.length !== size) throw new RangeError(`${name} must be ${size} bytes, not ${value.length}`);
}

/**
 * Seals or opens in the module's memory, which it leaves wiped.
 * @type {(variant: import("./estate.mjs").Variant, key: Uint8Array, nonce: Uint8Array, aad: Uint8Array,
 *         input: Uint8Array, opening: boolean) => Uint8Array}
 */
function run(variant, key, nonce, aad, input, opening) {
  const number = VARIANTS.indexOf(variant);
  if (number < 0) throw new RangeError(`the variant must be one of ${VARIANTS.join(", ")}`);
  checkBytes("the key", key, BLOCK_SIZE);
  checkBytes("the nonce", nonce, BLOCK_SIZE);
  checkBytes("the associated data", aad, null);
  checkBytes("the message", input, null);
  const size = opening ? input.length - BLOCK_SIZE : input.length;
  if (size < 0) throw new AuthenticationError("the sealed message is too short to end in a 16-byte tag");
  if (aad.length + size > MAX_SIZE) throw new RangeError("the message and associated data must not exceed 1 GiB");

  const text = AAD + aad.length;
  const tag = text + size;
  const end = tag + BLOCK_SIZE;
  if (end > heap.length) {
    memory.grow(Math.ceil((end - heap.length) / PAGE_SIZE));
    heap = new Uint8Array(memory.buffer);
  }
  try {
    heap.set(key, KEY);
    heap.set(nonce, NONCE);
    heap.set(aad, AAD);
    heap.set(input, text);
    if (!crypt(number, opening, KEY, aad.length, size)) {
      throw new AuthenticationError("the message was changed, or the key, nonce or associated data is wrong");
    }
    return heap.slice(text, opening ? tag : end);
  } finally {
    heap.fill(0, 0, STACK_SIZE).fill(0, KEY, end);
  }
}

/** @type {typeof import("./estate.mjs").seal} */
export const seal = (variant, key, nonce, message, aad = EMPTY) => run(variant, key, nonce, aad, message, false);

/** @type {typeof import("./estate.mjs").open} */
export const open = (variant, key, nonce, sealed, aad = EMPTY) => run(variant, key, nonce, aad, sealed, true);
