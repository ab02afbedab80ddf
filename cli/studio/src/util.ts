import { useEffect, useState } from "react";
import { messageOf } from "./api";

/** Names come from the user, and `constructor` is as good a name as any. */
export function own<V>(table: Record<string, V>, key: string): V | undefined {
  return Object.hasOwn(table, key) ? table[key] : undefined;
}

export function freshName(wanted: string, taken: string[], separator = "_"): string {
  let name = wanted;
  for (let number = 2; taken.includes(name); number++) name = `${wanted}${separator}${number}`;
  return name;
}

export const classes = (...names: (string | false | null | undefined)[]) =>
  names.filter(Boolean).join(" ");
export const spoken = (word: string) => word.replaceAll("_", " ");
/** A message from nav, for a place that cannot mark code. */
export const plain = (message: string) => message.replace(/`([^`\n]+)`/g, "$1");
/** Whether a message may be given a capital. One that starts with a name may not. */
export const startsWithWord = (message: string) => /^(?!nav )[a-z]+:? /.test(message);

/** `null` unless all of `text` is one. */
export function numberIn(text: string, whole = false): number | null {
  const shape = whole ? /^[+-]?\d+$/ : /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
  const isFit = whole ? Number.isSafeInteger : Number.isFinite;
  return shape.test(text.trim()) && isFit(Number(text)) ? Number(text) : null;
}

export const count = (number: number, noun: string) =>
  `${number} ${noun}${number === 1 ? "" : "s"}`;
export const textOf = (value: unknown) =>
  typeof value === "string" ? value : JSON.stringify(value);

/** The latest result of `load`, which must be memoised. The one before stays until it arrives. */
export function useLoaded<V>(load: () => Promise<V>): { value?: V; error?: string } {
  const [result, setResult] = useState({});
  useEffect(() => {
    let isCurrent = true;
    load().then(
      (value) => isCurrent && setResult({ value }),
      (error: unknown) => isCurrent && setResult({ error: messageOf(error) }),
    );
    return () => {
      isCurrent = false;
    };
  }, [load]);
  return result;
}
