// Times the WebAssembly module as speed.cpp times native code: node test/core/estate/speed.mjs build
import { pathToFileURL } from "node:url";

const SIZES = [80, 4096];

// The best of many short trials, in nanoseconds, so that other work on the machine matters little.
function time(call, size) {
  const repeats = Math.ceil(30000 / size);
  let best = Infinity;
  for (let trial = 0; trial < 200; ++trial) {
    const start = performance.now();
    for (let i = 0; i < repeats; ++i) call();
    best = Math.min(best, ((performance.now() - start) * 1e6) / repeats);
  }
  return best.toFixed(0).padStart(11);
}

import(pathToFileURL(`${process.argv[2]}/wasm/estate.mjs`)).then(({ VARIANTS, open, seal }) => {
  const headings = SIZES.map((size) => `seal ${size}`.padStart(11) + `open ${size}`.padStart(11));
  console.log("ns per message".padEnd(36) + headings.join(""));
  const key = new Uint8Array(16);
  for (const variant of VARIANTS) {
    const times = SIZES.map((size) => {
      const message = new Uint8Array(size);
      const sealed = seal(variant, key, key, message);
      return time(() => seal(variant, key, key, message), size) + time(() => open(variant, key, key, sealed), size);
    });
    console.log(`webassembly ${variant}`.padEnd(36) + times.join(""));
  }
});
