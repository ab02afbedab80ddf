// Prints how long a flow takes to open and how smoothly a card drags, at 2 nodes and at 64.

import type { Page } from "@playwright/test";
import { DEPLOYS, largestFlow } from "../tests/support/flows";
import { centreOf, expect, test } from "../tests/support/studio";

const ROUNDS = 9;
const MOVES = 120;
const FLOWS = [
  { name: "deploys", dragged: "kind" },
  { name: "largest", dragged: "program" },
];

const quantile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length * share)] ?? NaN;
const rounded = (value: number) => Number(value.toFixed(1));

/** Marks the end of the first frame that has wires, which need every card measured. */
function markDrawn() {
  new MutationObserver((_, observer) => {
    if (!document.querySelector(".react-flow__edge")) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => performance.mark("drawn")));
  }).observe(document, { childList: true, subtree: true });
}

/** The time between frames while `work` goes on. */
async function framesDuring(page: Page, work: () => Promise<void>): Promise<number[]> {
  const times = await page.evaluateHandle(() => {
    const times: number[] = [];
    requestAnimationFrame(function tick(now) {
      times.push(now);
      requestAnimationFrame(tick);
    });
    return times;
  });
  await work();
  const stamps = await times.jsonValue();
  return stamps.slice(1).map((stamp, index) => stamp - (stamps[index] ?? 0));
}

test("opening and dragging", async ({ page, project, studio }) => {
  test.setTimeout(600_000);
  project.guard({ deploys: DEPLOYS, largest: largestFlow() });
  const url = await project.serve();
  await page.addInitScript(markDrawn);
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  /** The page's own processor time, which other programs on the machine hardly change. */
  const busyMs = async () =>
    1000 *
    ((await session.send("Performance.getMetrics")).metrics.find(
      ({ name }) => name === "TaskDuration",
    )?.value ?? NaN);

  const results = FLOWS.map((flow) => ({
    ...flow,
    opens: [] as number[],
    opensBusy: [] as number[],
    frames: [] as number[],
    movesBusy: [] as number[],
  }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const { name, dragged, opens, opensBusy, frames, movesBusy } of results) {
      await page.goto(`${url}&flow=${name}`);
      const drawn = await page.waitForFunction(
        () => performance.getEntriesByName("drawn")[0]?.startTime,
        null,
        { polling: 100 },
      );
      opens.push((await drawn.jsonValue()) ?? NaN);
      opensBusy.push(await busyMs());
      if (round % 3 !== 0) continue;

      const { x, y } = await centreOf(studio.card(dragged));
      await page.mouse.move(x, y);
      await page.mouse.down();
      const before = await busyMs();
      frames.push(
        ...(await framesDuring(page, () =>
          page.mouse.move(x + MOVES, y + MOVES, { steps: MOVES }),
        )),
      );
      movesBusy.push(((await busyMs()) - before) / MOVES);
      await page.mouse.up();
      await studio.click("Discard");
      await expect(studio.standing).toHaveText("running");
    }
  }
  const row = ({ opens, opensBusy, frames, movesBusy }: (typeof results)[number]) => ({
    "open, median": rounded(quantile(opens, 0.5)),
    "open, slowest": rounded(Math.max(...opens)),
    "open, processor": rounded(quantile(opensBusy, 0.5)),
    "frame, median": rounded(quantile(frames, 0.5)),
    "frame, p95": rounded(quantile(frames, 0.95)),
    "move, processor": rounded(quantile(movesBusy, 0.5)),
  });
  console.log("All times in ms.");
  console.table(Object.fromEntries(results.map((result) => [result.name, row(result)])));
});
