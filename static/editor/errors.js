/** An action that cannot be performed. `message` is a full sentence shown to the user. */
export class UserError extends Error {}
