// Curves with intervals, ceilings and changes of protocol.

/**
 * In the window's own pixels, so that the labels keep their size on a narrow screen.
 * @param {number} width
 */
function frameOf(width) {
  return {width, height: 330, left: 62, right: width - 18, top: 10, bottom: 288};
}

/** @typedef {{frame: ReturnType<frameOf>, x: Scale, y: Scale}} Plane */

// Okabe and Ito's colours, each with a shape of its own, so that colour is never the only cue.
const seriesLooks = [
  ['#0072b2', 'M-3.5,0a3.5,3.5 0 1,0 7,0a3.5,3.5 0 1,0 -7,0'],
  ['#d55e00', 'M-3,-3h6v6h-6z'],
  ['#009e73', 'M0,-4L4,4H-4z'],
  ['#cc79a7', 'M0,-4.5L4.5,0L0,4.5L-4.5,0z'],
  ['#e69f00', 'M0,4L4,-4H-4z'],
  ['#56b4e9', 'M-4,-1.5h2.5v-2.5h3v2.5h2.5v3h-2.5v2.5h-3v-2.5h-2.5z'],
  ['currentColor', 'M4,0L-4,4V-4z'],
  ['#999999', 'M-4,0L4,4V-4z'],
];

/**
 * @param {Chart} chart
 * @param {Plane} plane
 */
function drawAxes(chart, {frame, x, y}) {
  const {left, right, top, bottom, height} = frame;
  const labelWidth = chart.x.categories.length > 0 ? 0 : 54;
  const every = Math.ceil(labelWidth * x.ticks.length / (right - left)) || 1;
  return [
    ...x.ticks.filter((_, i) => i % every === 0)
        .map(
            (tick) =>
                svg('g', {class: 'x-tick', transform: `translate(${x.at(tick)})`},
                    [
                      svg('line', {class: 'grid', y1: top, y2: bottom}),
                      svg('text', {'y': bottom + 17, 'text-anchor': 'middle'},
                          [labelOn(chart.x, tick)]),
                    ])),
    ...y.ticks.map(
        (tick) => svg(
            'g', {class: 'y-tick', transform: `translate(0,${y.at(tick)})`},
            [
              svg('line', {class: 'grid', x1: left, x2: right}),
              svg('text', {'x': left - 6, 'y': 4, 'text-anchor': 'end'}, [labelOn(chart.y, tick)]),
            ])),
    svg('text', {'x': (left + right) / 2, 'y': height - 6, 'text-anchor': 'middle'},
        [chart.x.label]),
    svg('text',
        {'transform': `translate(11,${(top + bottom) / 2}) rotate(-90)`, 'text-anchor': 'middle'},
        [chart.y.label]),
  ];
}

/**
 * @param {Chart} chart
 * @param {Series} series
 * @param {Point} point
 */
function describePoint(chart, series, point) {
  const where = labelOn(chart.x, point.x) +
      (chart.x.scale === 'linear' && chart.x.label ? ` ${chart.x.label}` : '');
  return [
    series.name,
    `${where}: ${rounded(point.y)} ${chart.y.label}`,
    point.interval && `95% interval: ${point.interval.map(rounded).join(' to ')}`,
    point.ceiling && `ceiling: ${rounded(point.ceiling)}`,
    point.note,
  ].filter(Boolean)
      .join('\n');
}

/**
 * @param {Chart} chart
 * @param {number} index
 * @param {Plane} plane
 */
function drawSeries(chart, index, {frame, x, y}) {
  const series = chart.series[index];
  const [colour, shape] = seriesLooks[index];
  const inside = (/** @type {number} */ value) =>
      Math.min(frame.bottom, Math.max(frame.top, y.at(value)));
  const ceilings = series.points.flatMap(
      (point) => point.ceiling ? [`${x.at(point.x)},${y.at(point.ceiling)}`] : []);
  const group = svg('g', {class: 'series', stroke: colour, fill: 'none'}, [
    svg('polyline', {'class': 'ceiling', 'points': ceilings.join(' '), 'stroke-dasharray': '6 4'}),
    svg('polyline', {
      'points': series.points.map((point) => `${x.at(point.x)},${y.at(point.y)}`).join(' '),
      'stroke-width': 1.8
    }),
  ]);
  for (const point of series.points) {
    const [across, up] = [x.at(point.x), y.at(point.y)];
    if (point.interval) {
      const [low, high] = point.interval.map(inside);
      group.append(
          svg('path', {class: 'interval', d: `M${across - 4},${low}h8m-4,0V${high}m-4,0h8`}));
    }
    group.append(svg('g', {class: 'point', transform: `translate(${across},${up})`}, [
      ...point.changes ? [svg('circle', {class: 'change', r: 8})] : [],
      svg('path', {d: shape, fill: colour, stroke: 'none'}),
    ]));
  }
  return group;
}

/** @param {Chart} chart */
function keyOf(chart) {
  const points = chart.series.flatMap((series) => series.points);
  return [
    points.some((point) => point.interval) && 'Whiskers: 95% interval.',
    points.some((point) => point.ceiling) && 'Dashed: ceiling.',
    points.some((point) => point.changes) && 'Ring: the path or protocol changes here.',
    chart.series.length > 1 && 'Click a name to hide it.',
    'Point, tap or use the arrow keys for values.',
  ].filter(Boolean)
      .join(' ');
}

/**
 * The rows are the series that are shown, and the columns their points.
 * @param {Chart} chart
 * @param {SVGElement} plot
 * @param {Series[]} shown
 * @param {Plane} plane
 */
function explorePlot(chart, plot, shown, {frame, x, y}) {
  const placeOf = (/** @type {Point} */ point) => {
    const box = plot.getBoundingClientRect();
    const zoom = box.width / frame.width;
    return {x: box.x + zoom * x.at(point.x), y: box.y + zoom * y.at(point.y)};
  };
  const ring = svg('circle', {class: 'picked', r: 6, visibility: 'hidden'});
  plot.append(ring);
  explore(plot, {
    nearest: (across, down) =>
        shown
            .flatMap((series, row) => series.points.map((point, column) => {
              const place = placeOf(point);
              return [row, column, Math.hypot(place.x - across, place.y - down)];
            }))
            .sort((a, b) => a[2] - b[2])[0],
    pick: (row, wanted) => {
      if (!shown[row] || wanted < 0) return undefined;
      const column = Math.min(wanted, shown[row].points.length - 1);
      const point = shown[row].points[column];
      fill(ring, {cx: x.at(point.x), cy: y.at(point.y), visibility: 'visible'}, []);
      return {text: describePoint(chart, shown[row], point), column, ...placeOf(point)};
    },
  });
}

/** @param {Chart} chart */
function drawChart(chart) {
  const holder = html('div');
  const shown = new Set(chart.series.keys());
  const redraw = () => {
    const frame = frameOf(Math.min(600, document.body.clientWidth));
    const points = chart.series.filter((_, i) => shown.size === 0 || shown.has(i))
                       .flatMap((series) => series.points);
    const x = scaleOf(chart.x, points.map((point) => point.x), frame.left, frame.right);
    const y = scaleOf(
        chart.y, points.flatMap((point) => [point.y, point.ceiling ?? point.y]), frame.bottom,
        frame.top);
    const plane = {frame, x, y};
    const plot = svg(
        'svg', {
          'class': 'plot',
          'viewBox': `0 0 ${frame.width} ${frame.height}`,
          'role': 'img',
          'aria-label': chart.title
        },
        [...drawAxes(chart, plane), ...[...shown].map((index) => drawSeries(chart, index, plane))]);
    explorePlot(chart, plot, chart.series.filter((_, i) => shown.has(i)), plane);
    holder.replaceChildren(plot);
  };
  matchMedia('(orientation: portrait)').addEventListener('change', redraw);
  const legend = chart.series.map((series, index) => {
    const [colour, shape] = seriesLooks[index];
    const sample =
        svg('svg', {width: 12, height: 10, viewBox: '-6 -5 12 10'},
            [svg('path', {d: shape, fill: colour})]);
    const button = html('button', {'aria-pressed': 'true'}, [sample, series.name]);
    button.onclick = () => {
      if (!shown.delete(index)) shown.add(index);
      button.setAttribute('aria-pressed', String(shown.has(index)));
      redraw();
    };
    return button;
  });
  redraw();
  return html('figure', {}, [
    html('figcaption', {}, [chart.title]), holder, html('div', {class: 'legend'}, legend),
    html('div', {class: 'key'}, [keyOf(chart)])
  ]);
}
