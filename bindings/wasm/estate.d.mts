// ESTATE authenticated encryption in WebAssembly. It exchanges messages with Convoy's ciphers of the same names.

export type Variant = "ESTATE-TWEAES-128" | "SESTATE-TWEAES-128-6" | "ESTATE-TWEGIFT-128";
export const VARIANTS: readonly Variant[];

/** The sealed message was changed, or the key, the nonce or the associated data is not the sender's. */
export class AuthenticationError extends Error {}

/**
 * Returns the ciphertext followed by the 16-byte tag. The key and the nonce are 16 bytes each.
 * @throws {TypeError} if an argument has the wrong type.
 * @throws {RangeError} for an unknown variant, a wrong length, or more than 1 GiB of message and associated data.
 */
export function seal(
  variant: Variant,
  key: Uint8Array,
  nonce: Uint8Array,
  message: Uint8Array,
  aad?: Uint8Array,
): Uint8Array;

/**
 * Returns the message. Refuses bad arguments as `seal` does.
 * @throws {AuthenticationError} if the message is not genuine.
 */
export function open(
  variant: Variant,
  key: Uint8Array,
  nonce: Uint8Array,
  sealed: Uint8Array,
  aad?: Uint8Array,
): Uint8Array;
