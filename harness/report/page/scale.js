// An axis: where values lie on it, and its ticks.

/** @typedef {{at: (value: number) => number, ticks: number[]}} Scale */

/**
 * @param {Axis} axis
 * @param {number} value
 */
function labelOn(axis, value) {
  if (axis.categories.length > 0) return axis.categories[value];
  if (axis.scale !== 'bytes') return rounded(value);
  for (const unit of ['GiB', 'GB', 'MiB', 'MB', 'KiB', 'kB']) {
    if (value % unitFactors[unit] === 0) return `${value / unitFactors[unit]} ${unit}`;
  }
  return `${value} B`;
}

/**
 * @param {number} first
 * @param {number} last
 * @param {number} step
 */
function steps(first, last, step) {
  return Array.from(
      {length: Math.floor((last - first) / step + 1e-9) + 1}, (_, i) => first + i * step);
}

/**
 * A linear axis starts at zero, so that a steady figure is a level line.
 * @param {Axis} axis
 * @param {number[]} values
 * @return {[number, number, number[]]} Its two ends, and its ticks.
 */
function extentOf(axis, values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  if (axis.categories.length > 0)
    return [-0.3, axis.categories.length - 0.7, [...axis.categories.keys()]];
  if (axis.scale === 'bytes') {
    const [low, high] = [Math.floor(Math.log2(least)), Math.ceil(Math.log2(most))];
    const powers = steps(low, high, Math.max(1, Math.ceil((high - low) / 8)));
    return [2 ** (low - 0.3), 2 ** (high + 0.3), powers.map((power) => 2 ** power)];
  }
  if (axis.scale === 'log') {
    const decades = steps(Math.floor(Math.log10(least)), Math.ceil(Math.log10(most * 1.02)), 1);
    const all = decades.flatMap(
        (decade) => (decades.length > 4 ? [1] : [1, 2, 5]).map((digit) => digit * 10 ** decade));
    const ticks = all.filter((_, i) => !(all[i + 1] <= least) && !(all[i - 1] > most * 1.02));
    return [ticks[0], ticks[ticks.length - 1], ticks];
  }
  const decade = 10 ** Math.floor(Math.log10(most / 8));
  const natural = decade * ([1, 2, 5].find((digit) => most / (digit * decade) <= 8) ?? 10);
  const step = values.every(Number.isInteger) ? Math.max(1, natural) : natural;
  return [0, most * 1.06, steps(0, most * 1.06, step)];
}

/**
 * @param {Axis} axis
 * @param {number[]} values
 * @param {number} from The position of the low end.
 * @param {number} to
 * @return {Scale}
 */
function scaleOf(axis, values, from, to) {
  const [low, high, ticks] = extentOf(axis, values);
  const warp = axis.scale === 'linear' ? Number : Math.log;
  return {
    at: (value) => from + (to - from) * (warp(value) - warp(low)) / (warp(high) - warp(low)),
    ticks
  };
}
