// Reads the outside vectors for the WebAssembly tests, as cases.cpp does for the others.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

export const FOLDERS = {
  "ESTATE-TWEAES-128": "estatetweaes128v1",
  "SESTATE-TWEAES-128-6": "sestatetweaes128v1",
  "ESTATE-TWEGIFT-128": "estatetwegift128v1",
};

// Gives { Key, Nonce, PT, AD, CT } in lower-case hex for each record, or null if there is no folder of vectors.
export function outsideCases(variant) {
  const beside = join(dirname(process.argv[1]), "../../../../shared/vectors");
  const root = process.env.CONVOY_VECTORS || (existsSync(beside) && beside);
  if (!root) return null;
  const read = (name) =>
    readFileSync(join(root, "estate", FOLDERS[variant], name), "utf8")
      .trim()
      .split("\n\n")
      .map((record) => Object.fromEntries(Array.from(record.matchAll(/(\w+) = ?(\w*)/g), toEntry)));
  // The first known answer is the designers' mistaken one for empty input.
  return [...read("LWC_AEAD_KAT_128_128.txt").slice(1), ...read("empty_tweak8.txt"), ...read("long_inputs.txt")];
}

const toEntry = ([, name, value]) => [name, value.toLowerCase()];
