/** The entry point of every page except the editor. */

import { createOutboxIndicator } from "../editor/sync/outbox-indicator.js";
import { connectFilters, connectForms } from "./forms.js";
import { subscribeToProject } from "./live.js";
import { toggleTheme } from "./theme.js";

connectForms();
connectFilters();
document.querySelector("[data-toggle-theme]")?.addEventListener("click", toggleTheme);
if (document.body.dataset.project) subscribeToProject(document.body.dataset.project);

// The editor shows the same indicator in its status line.
document.querySelector(".top-bar .spacer")?.after(createOutboxIndicator(Number(document.body.dataset.userId)));
