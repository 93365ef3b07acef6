// Seals and opens through Convoy's provider, by way of the program in peer.cpp.
import { execFileSync } from "node:child_process";

export const BUILD = process.argv[2];

export const hex = (bytes) => Buffer.from(bytes).toString("hex");

// Takes { variant, key, nonce, aad, input } for each message, and gives its output, or null if that was refused.
export function askProvider(operation, messages) {
  const lines = messages.map(({ variant, key, nonce, aad, input }) =>
    [operation, variant, ...[key, nonce, aad, input].map((bytes) => `=${hex(bytes)}`)].join(" "),
  );
  const answers = execFileSync(`${BUILD}/test/estate_peer`, { input: lines.join("\n"), encoding: "utf8" });
  return answers.split("\n", messages.length).map((line) => (line === "refused" ? null : Buffer.from(line, "hex")));
}
