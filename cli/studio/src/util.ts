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
