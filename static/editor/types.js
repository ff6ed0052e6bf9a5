// The types of the page's JSON data. The fields match the REST API.

/**
 * @typedef {object} Photo
 * @property {number} id
 * @property {string} name
 * @property {string} project Its slug.
 * @property {number} width
 * @property {number} height
 * @property {number | null} mm_per_pixel
 * @property {boolean} lot_locked
 * @property {"todo" | "in_progress" | "in_review" | "changes_requested" | "approved" | "rejected"} state
 * @property {"" | "model" | "import" | "person"} examined_by Empty until somebody has searched it for objects.
 * @property {number | null} assignee
 * @property {string} tiles
 */

/**
 * @typedef {object} LabelClass
 * @property {number} id
 * @property {string} name
 * @property {string} colour
 * @property {string} hotkey
 * @property {string} scientific_name
 * @property {string} notes
 * @property {boolean} quarantine
 * @property {boolean} ignored
 * @property {{url: string, thumbnail: string}[]} pictures
 */

/**
 * @typedef {object} Page
 * @property {Photo} photo
 * @property {Photo | null} previous
 * @property {Photo | null} next
 * @property {{slug: string, name: string, instructions: string}} project
 * @property {[number, number]} place The photo's 1-based position in its project, and the photo count.
 * @property {Record<string, string>} detectors Their titles, by name. "" is the project's own.
 * @property {LabelClass[]} classes
 * @property {{id: number, name: string}} user
 * @property {"viewer" | "labeler" | "reviewer" | "owner"} role
 * @property {Record<string, string>} locks The reason for each state in which this user cannot edit the photo.
 */

export {};
