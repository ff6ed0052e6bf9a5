// Builds the dashboard's chart specifications from the response of its REST route.

/**
 * @typedef {object} ChartSpec
 * @property {string} title
 * @property {string} empty The message shown when there is no data.
 * @property {string[]} labels
 * @property {{label: string, data: number[], colour: string | string[]}[]} series Colours may be CSS variables.
 * @property {string} [note]
 * @property {boolean} [horizontal] Each value is appended to its label.
 * @property {boolean} [logarithmic]
 */

/** @type {Record<string, string>} */
const STATE_COLOURS = {
  todo: "var(--line-strong)",
  in_progress: "var(--muted)",
  in_review: "var(--accent)",
  changes_requested: "var(--warning)",
  approved: "var(--success)",
  rejected: "var(--danger)",
};
const DAY_FORMAT = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });

/** @type {(rows: any[], name: string) => any[]} */
const getColumn = (rows, name) => rows.map((row) => row[name]);
/** @param {number[]} seconds */
const toMinutes = (seconds) => seconds.map((value) => Math.round(value / 0.6) / 100);

/**
 * @param {any} figures
 * @returns {ChartSpec[]}
 */
export function buildChartSpecs({ states, classes, reviews, times, corrections }) {
  const counts = getColumn(classes, "count");
  // On a linear scale, rare classes would have invisible bars.
  const logarithmic = Math.max(...counts) > 100 * Math.min(...counts.filter(Boolean));
  return [
    {
      title: "Progress",
      empty: "No photos yet.",
      horizontal: true,
      labels: getColumn(states, "label"),
      series: [
        {
          label: "Photos",
          data: getColumn(states, "count"),
          colour: getColumn(states, "state").map((state) => STATE_COLOURS[state]),
        },
      ],
    },
    {
      title: "Objects per class",
      note: logarithmic ? "Logarithmic scale" : "",
      empty: "No objects yet. Pre-label a photo, or import labels.",
      horizontal: true,
      logarithmic,
      labels: getColumn(classes, "name"),
      series: [{ label: "Objects", data: counts, colour: getColumn(classes, "colour") }],
    },
    {
      title: "Active minutes per photo",
      note: "The latest approved. Pauses over 30 s do not count.",
      empty: "Times appear once a photo has been worked on in the editor and approved.",
      labels: getColumn(times.recent, "name"),
      series: [
        { label: "Labeling", data: toMinutes(getColumn(times.recent, "labeling")), colour: "var(--accent)" },
        { label: "Review", data: toMinutes(getColumn(times.recent, "review")), colour: "var(--line-strong)" },
      ],
    },
    {
      title: "Approved per day",
      empty: `No photo has been approved in the last ${reviews.days.length} days.`,
      labels: getColumn(reviews.days, "date").map((date) => DAY_FORMAT.format(new Date(date))),
      series: [
        { label: "At the first review", data: getColumn(reviews.days, "at_once"), colour: "var(--accent)" },
        { label: "After being sent back", data: getColumn(reviews.days, "after_changes"), colour: "var(--warning)" },
      ],
    },
    {
      title: "Corrections to pre-labels",
      note: "On approved photos",
      empty: "No approved photo has needed a correction.",
      horizontal: true,
      labels: ["Removed", "Reshaped", "Renamed", "Missed, and added"],
      series: [
        {
          label: "Objects",
          data: [corrections.removed, corrections.reshaped, corrections.renamed, corrections.added],
          colour: "var(--accent)",
        },
      ],
    },
  ];
}
