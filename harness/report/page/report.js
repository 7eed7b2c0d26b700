// The page, block by block.

/** @param {string} text */
function drawCode(text) {
  const code = html('pre', {}, [text]);
  const button = html('button', {}, ['Copy']);
  button.onclick = () => {
    // navigator.clipboard is missing from a page that is served over plain HTTP.
    getSelection()?.selectAllChildren(code);
    button.textContent = document.execCommand('copy') ? 'Copied' : 'Press Ctrl+C';
  };
  return html('div', {class: 'code'}, [code, button]);
}

/** @param {Block} block */
function drawBlock(block) {
  switch (block.kind) {
    case 'title': return html('h1', {}, [block.text]);
    case 'chapter': return html('h2', {}, [block.text]);
    case 'heading': return html('h3', {}, [block.text]);
    case 'code': return drawCode(block.text);
    case 'headline': return html('div', {class: `text headline ${block.tone}`}, [block.text]);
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
