// The page, block by block.

/** @param {Block} block */
function drawBlock(block) {
  switch (block.kind) {
    case 'title': return html('h1', {}, [block.text]);
    case 'chapter': return html('h2', {}, [block.text]);
    case 'heading': return html('h3', {}, [block.text]);
    case 'code': return html('pre', {}, [block.text]);
    case 'text':
      return html(
          'div', {class: `text ${block.tone}`},
          [block.text, ...block.details.map((line) => html('div', {}, [line]))]);
    case 'table': return drawTable(block);
    case 'chart': return drawChart(block);
    case 'heatMap': return drawHeatMap(block);
    case 'branch': return drawNode(block);
  }
}

function showReport() {
  /** @type {Block[]} */
  const blocks = JSON.parse(document.getElementById('blocks')?.textContent ?? '[]');
  const [title, ...rest] = blocks.map(drawBlock);
  const links = rest.filter((element) => element.tagName === 'H2').map((chapter, i) => {
    chapter.id = `chapter-${i + 1}`;
    return html('a', {href: `#${chapter.id}`}, [chapter.textContent ?? '']);
  });
  document.title = `gpupath: ${title.textContent}`;
  document.body.append(title, html('nav', {}, links), html('main', {}, rest), tip);
}
