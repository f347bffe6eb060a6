// Boxes are [x0, top, x1, bottom], as in the results. A matrix is given row by row, and an affine one needs two rows.

const ROW_TOLERANCE = 0.6; // box heights between the centres of two boxes of one row
const SAME_BOX_SHARE = 0.5; // of the smaller of two outlines that the other covers, from which they are one box

const centreOf = ([x0, y0, x1, y1]) => [(x0 + x1) / 2, (y0 + y1) / 2];
const sizeOf = ([x0, y0, x1, y1]) => [x1 - x0, y1 - y0];
const areaOf = ([x0, y0, x1, y1]) => Math.max(x1 - x0, 0) * Math.max(y1 - y0, 0);
const boxAround = ([x, y], [width, height]) => [x - width / 2, y - height / 2, x + width / 2, y + height / 2];
const boxBetween = ([xa, ya], [xb, yb]) => [Math.min(xa, xb), Math.min(ya, yb), Math.max(xa, xb), Math.max(ya, yb)];
const grown = (box, margin) => box.map((value, edge) => value + (edge < 2 ? -margin : margin));
const intersection = (a, b) => a.map((value, edge) => (edge < 2 ? Math.max : Math.min)(value, b[edge]));
const holds = ([x0, y0, x1, y1], [x, y]) => x0 <= x && x <= x1 && y0 <= y && y <= y1;
const distance = ([xa, ya], [xb, yb]) => Math.hypot(xa - xb, ya - yb);
const gapBetween = (a, b) => distance(centreOf(a), centreOf(b));
const isSameBox = (a, b) => areaOf(intersection(a, b)) >= SAME_BOX_SHARE * Math.min(areaOf(a), areaOf(b));
const inSameRow = (a, b) => Math.abs(centreOf(a)[1] - centreOf(b)[1]) <= ROW_TOLERANCE * sizeOf(a)[1];
const rounded = (value, digits = 2) => Number(value.toFixed(digits));
const roundedBox = (box) => box.map((value) => rounded(value));

function mapPoint([a, b, c, d, e, f, g = 0, h = 0, i = 1], [x, y]) {
  const depth = g * x + h * y + i;
  return [(a * x + b * y + c) / depth, (d * x + e * y + f) / depth];
}

/** A box in another space. Unlike its bounds, it does not grow when the space is skewed. */
function mapBox(matrix, box) {
  const [x, y] = centreOf(box);
  const centre = mapPoint(matrix, [x, y]);
  const [right, bottom] = [mapPoint(matrix, [box[2], y]), mapPoint(matrix, [x, box[3]])];
  const side = (axis) => 2 * Math.max(Math.abs(right[axis] - centre[axis]), Math.abs(bottom[axis] - centre[axis]));
  return boxAround(centre, [side(0), side(1)]);
}

function inverseAffine([a, b, c, d, e, f]) {
  return [e, -b, b * f - c * e, -d, a, c * d - a * f].map((value) => value / (a * e - b * d));
}

/** The matrix that gives a page's picture its `turn`, in quarter turns clockwise. */
function rotationMatrix({ turn, width, height }) {
  return [
    [1, 0, 0, 0, 1, 0],
    [0, -1, height, 1, 0, 0],
    [-1, 0, width, 0, -1, height],
    [0, 1, 0, -1, 0, width],
  ][turn];
}

const turnedSize = ({ turn, width, height }) => (turn % 2 ? [height, width] : [width, height]);

/** The item whose `rect` is nearest to this one, or undefined if there is none. */
function nearest(items, rect) {
  const nearer = (best, item) => (gapBetween(item.rect, rect) < gapBetween(best.rect, rect) ? item : best);
  return items.reduce(nearer, items[0]);
}
