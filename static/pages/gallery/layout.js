/** Computes the grid's row positions, without the DOM. */

const HEADING_HEIGHT = 40;

/** @typedef {{top: number, height: number, start: number, end: number, group?: number}} Row `group` marks a heading. */

/**
 * @param {number[]} sizes the sizes of the consecutive groups
 * @param {{columns: number, rowHeight: number, hasHeadings: boolean}} shape
 * @returns {Row[]}
 */
export function computeRows(sizes, { columns, rowHeight, hasHeadings }) {
  const rows = [];
  let [top, first] = [0, 0];
  for (const [group, size] of sizes.entries()) {
    const end = first + size;
    if (hasHeadings) {
      rows.push({ top, height: HEADING_HEIGHT, start: first, end, group });
      top += HEADING_HEIGHT;
    }
    for (let start = first; start < end; start += columns, top += rowHeight) {
      rows.push({ top, height: rowHeight, start, end: Math.min(start + columns, end) });
    }
    first = end;
  }
  return rows;
}

/**
 * @param {Row[]} rows
 * @param {number} index of an object
 */
export const findRow = (rows, index) => rows.findLast(({ start }) => start <= index);

/**
 * Returns the index of the object in the same column, `steps` rows from `index`.
 * @param {Row[]} rows
 * @param {number} index
 * @param {number} steps
 */
export function offsetIndexByRows(rows, index, steps) {
  const tiles = rows.filter(({ group }) => group === undefined);
  const currentRow = tiles.findLastIndex(({ start }) => start <= index);
  const targetRow = tiles[Math.max(0, Math.min(tiles.length - 1, currentRow + steps))];
  return Math.min(targetRow.start + index - tiles[currentRow].start, targetRow.end - 1);
}
