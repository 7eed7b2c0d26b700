// Curves with intervals, ceilings and changes of protocol.

const frame = {
  width: 600,
  height: 330,
  left: 62,
  right: 588,
  top: 10,
  bottom: 288
};

// Okabe and Ito's colours, each with a shape of its own, so that colour is never the only cue.
const seriesLooks = [
  ['#0072b2', 'M-3.5,0a3.5,3.5 0 1,0 7,0a3.5,3.5 0 1,0 -7,0'],
  ['#d55e00', 'M-3,-3h6v6h-6z'],
  ['#009e73', 'M0,-4L4,4H-4z'],
  ['#cc79a7', 'M0,-4.5L4.5,0L0,4.5L-4.5,0z'],
  ['#e69f00', 'M0,4L4,-4H-4z'],
  ['#56b4e9', 'M-4,-1.5h2.5v-2.5h3v2.5h2.5v3h-2.5v2.5h-3v-2.5h-2.5z'],
  ['#000000', 'M4,0L-4,4V-4z'],
  ['#999999', 'M-4,0L4,4V-4z'],
];

/**
 * @param {Chart} chart
 * @param {Scale} x
 * @param {Scale} y
 */
function drawAxes(chart, x, y) {
  const {left, right, top, bottom, height} = frame;
  return [
    ...x.ticks.map(
        (tick) => svg(
            'g', {class: 'x-tick', transform: `translate(${x.at(tick)})`},
            [
              svg('line', {class: 'grid', y1: top, y2: bottom}),
              svg('text', {'y': bottom + 17, 'text-anchor': 'middle'}, [labelOn(chart.x, tick)]),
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
 * @param {Scale} x
 * @param {Scale} y
 */
function drawSeries(chart, index, x, y) {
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
    const marker = svg('g', {class: 'point', transform: `translate(${across},${up})`}, [
      svg('circle',
          {r: 8, fill: 'transparent', ...(point.changes ? {class: 'change'} : {stroke: 'none'})}),
      svg('path', {d: shape, fill: colour, stroke: 'none'}),
    ]);
    group.append(onHover(marker, () => describePoint(chart, series, point)));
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
  ].filter(Boolean)
      .join(' ');
}

/** @param {Chart} chart */
function drawChart(chart) {
  const plot = svg('svg', {
    'class': 'plot',
    'viewBox': `0 0 ${frame.width} ${frame.height}`,
    'role': 'img',
    'aria-label': chart.title
  });
  const shown = new Set(chart.series.keys());
  const redraw = () => {
    const points = chart.series.filter((_, i) => shown.size === 0 || shown.has(i))
                       .flatMap((series) => series.points);
    const x = scaleOf(chart.x, points.map((point) => point.x), frame.left, frame.right);
    const y = scaleOf(
        chart.y, points.flatMap((point) => [point.y, point.ceiling ?? point.y]), frame.bottom,
        frame.top);
    plot.replaceChildren(
        ...drawAxes(chart, x, y), ...[...shown].map((index) => drawSeries(chart, index, x, y)));
  };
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
    html('figcaption', {}, [chart.title]), plot, html('div', {class: 'legend'}, legend),
    html('div', {class: 'key'}, [keyOf(chart)])
  ]);
}
