// The exports of the compiled estate.c.
export function crypt(variant: number, opening: boolean, work: number, aadSize: number, size: number): number;
export const memory: WebAssembly.Memory;
export const stackTop: WebAssembly.Global;
export const heapBase: WebAssembly.Global;
