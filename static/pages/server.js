import { refreshPage } from "../app/live.js";

// Polls, since worker and disk status have no events.
setInterval(() => document.hidden || refreshPage(), 3000);
