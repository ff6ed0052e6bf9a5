/**
 * Runs the simulation against a real server, for test_sync_property.py. Reads the options from stdin, prints "done",
 * reads and verifies the server's log and objects, and prints the counts.
 */

import { createInterface } from "node:readline";
import { Simulation } from "./simulation.js";

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const readJsonLine = async () => JSON.parse((await lines.next()).value);

const { url, tokens, steps, ...options } = await readJsonLine();
const server = {
  async handleRequest(user, path, body) {
    const headers = { Authorization: `Token ${tokens[user]}`, "Content-Type": "application/json" };
    const response = await fetch(url + path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
    if (response.status >= 500) throw new Error(`${path} answered ${response.status}`);
    return [response.status, await response.json()];
  },
};
const simulation = new Simulation({ server, users: Object.keys(tokens).map(Number), ...options });
await simulation.run(steps);
console.log("done");
const { log, objects } = await readJsonLine();
simulation.verify(log, objects);
console.log(JSON.stringify({ ...simulation.counts, edits: log.length }));
