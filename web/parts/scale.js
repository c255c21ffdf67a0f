/** Linear and logarithmic axes: where a value lies, and which values get a label. */

/**
 * @typedef {object} Axis
 * @property {number} low
 * @property {number} high
 * @property {boolean} isLog
 * @property {(value: number) => string} show
 * @property {string} [title]
 * @property {number} [zero] On a logarithmic axis, the value that stands in for 0.
 * @property {boolean} [isBinary] Its logarithmic labels are powers of two.
 * @property {boolean} [isWhole] It has no labels between whole numbers.
 */

export class Scale {
  /**
   * @param {Axis} axis
   * @param {number} from The pixel of its low end.
   * @param {number} to
   */
  constructor(axis, from, to) {
    this.axis = axis;
    this.from = from;
    this.to = to;
    this.start = this.bent(axis.low);
    this.span = this.bent(axis.high) - this.start || 1;
  }

  /** @param {number} value */
  bent(value) {
    const { isLog, zero, low } = this.axis;
    return isLog ? Math.log(value <= 0 ? (zero ?? low) : value) : value;
  }

  /**
   * The pixel, which stays within what a canvas can draw.
   * @param {number} value
   */
  at(value) {
    const fraction = Math.max(-50, Math.min((this.bent(value) - this.start) / this.span, 50));
    return this.from + fraction * (this.to - this.from);
  }

  /** @param {number} pixel */
  valueAt(pixel) {
    const bent = this.start + (this.span * (pixel - this.from)) / (this.to - this.from);
    return this.axis.isLog ? Math.exp(bent) : bent;
  }

  /**
   * The one of the values that lies nearest to a pixel.
   * @param {number[]} values
   * @param {number} pixel
   */
  nearest(values, pixel) {
    return values.reduce((a, b) =>
      Math.abs(this.at(b) - pixel) < Math.abs(this.at(a) - pixel) ? b : a,
    );
  }

  /** @param {number} room The least pixels between two. */
  ticks(room) {
    const { low, high, isLog, isBinary, isWhole, zero } = this.axis;
    const most = Math.max(Math.abs(this.to - this.from) / room, 2);
    const least = low > 0 ? low : 2 * (zero ?? 0);
    const found =
      isLog && high >= 4 * least
        ? [...(low > 0 ? [] : [0]), ...powers(least, high, isBinary ? 2 : 10, most)]
        : multiples(low, high, most);
    let last = -Infinity;
    return found.filter((value) => {
      const isApart = Math.abs(this.at(value) - last) >= 0.6 * room;
      if (!isApart || (isWhole && !Number.isInteger(value))) return false;
      last = this.at(value);
      return true;
    });
  }
}

/**
 * @param {number} low
 * @param {number} high
 * @param {number} most
 */
function multiples(low, high, most) {
  if (!(high > low && Number.isFinite(high - low))) return [low];
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = power * ([1, 2, 5].find((factor) => factor * power * most >= high - low) ?? 10);
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, i) => Number(((first + i) * step).toPrecision(12)));
}

/**
 * @param {number} low
 * @param {number} high
 * @param {number} base
 * @param {number} most
 */
function powers(low, high, base, most) {
  const [first, last] = [low, high].map((value) => Math.log(value) / Math.log(base));
  const stride = Math.ceil((last - first) / most);
  const factors = base === 10 && 3 * (last - first) <= most ? [1, 2, 5] : [1];
  const found = [];
  for (let i = stride * Math.floor(first / stride); i <= Math.min(last + 1, 1023); i += stride)
    found.push(...factors.map((factor) => Number((factor * base ** i).toPrecision(15))));
  return found.filter((value) => value >= low * (1 - 1e-9) && value <= high * (1 + 1e-9));
}
