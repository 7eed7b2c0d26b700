// A large matrix, with a pixel for each cell.

/** @param {string} base64 */
function decodeFloats(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; ++i) bytes[i] = text.charCodeAt(i);
  return new Float32Array(bytes.buffer);
}

/** @param {HeatMap} map */
function drawHeatMap(map) {
  const side = map.names.length;
  const values = decodeFloats(map.values);
  const merit = (/** @type {number} */ value) => map.lowerIsBetter ? 1 / value : value;
  const best =
      values.reduce((known, value) => value > 0 ? Math.max(known, merit(value)) : known, 0);
  const colours = steps(0, 255, 1).map((level) => [...heatColour(level / 255), 255]);
  const failed = [213, 94, 0, 255];

  const image = new ImageData(side, side);
  values.forEach((value, i) => {
    if (!isNaN(value))
      image.data.set(value < 0 ? failed : colours[Math.round(255 * merit(value) / best)], 4 * i);
  });
  // Never narrower than its cells, or scaling would drop a slow host's row.
  const canvas = html('canvas', {width: side, height: side, style: `min-width: ${side}px`});
  canvas.getContext('2d')?.putImageData(image, 0, 0);
  onHover(canvas, (event) => {
    const [row, column] = [event.offsetY, event.offsetX].map(
        (at) => Math.max(0, Math.min(side - 1, Math.floor(at / canvas.clientWidth * side))));
    const value = values[row * side + column];
    const figure = isNaN(value) ? 'not measured' :
        value < 0               ? 'FAILED' :
                                  `${rounded(value)} ${map.unit}`;
    return `${map.names[row]} → ${map.names[column]}\n${figure}`;
  });

  const ramp = steps(0, 1, 0.25).map((share) => `rgb(${heatColour(share)})`);
  const blocks =
      map.step > 1 ? ` Each cell is the worst pair of ${map.step} by ${map.step} hosts.` : '';
  return html('figure', {style: `min-width: ${side}px`}, [
    canvas,
    html('div', {class: 'ramp', style: `background: linear-gradient(90deg, ${ramp})`}),
    html(
        'div', {class: 'ends key'},
        [0, 0.5, 1].map((share) => html('span', {}, [`${rounded(merit(share * best))} ${map.unit}`
                                                         .replace('Infinity', '∞')]))),
    html(
        'div', {class: 'key'},
        [`Rows send, columns receive. White: not measured. Orange: failed.${blocks}`]),
  ]);
}
