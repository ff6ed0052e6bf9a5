import assert from "node:assert/strict";
import { test } from "node:test";
import { FakeServer } from "./fake-server.js";
import { Simulation } from "./simulation.js";

const SEEDS = Number(process.env.SEEDS ?? 12);

test("over a bad network every tab ends equal to the server, and no change is lost or overwritten unseen", async () => {
  let conflicts = 0;
  for (let seed = 1; seed <= SEEDS; seed++) {
    const server = new FakeServer();
    const simulation = new Simulation({ server, users: [1, 2, 3], classes: [1, 2, 3], seed });
    try {
      await simulation.run(400);
      simulation.verify(
        server.log,
        [...server.objects.values()].filter(({ deleted }) => !deleted),
      );
    } catch (cause) {
      throw new Error(`Seed ${seed} failed: ${cause.message}`, { cause });
    }
    conflicts += simulation.counts.conflicts;
  }
  assert.ok(conflicts > SEEDS, "the seeds must bring conflicts about");
});
