// usage: chromium.mjs WORKLOAD.js FRAMES RESULT
// Draws a three.js workload with WebGL 2 in headless Chromium, through ANGLE's Vulkan back end. Pages come from memory
// and disk by interception, so nothing opens a socket. A workload's default export takes a renderer and returns a
// function that draws one frame.
import fs from 'fs';
import { createRequire } from 'module';

const [workload, frames, result] = process.argv.slice(2);
const { chromium } = createRequire(import.meta.url)('playwright-core');
const imports = { three: '/three/build/three.module.js', 'three/addons/': '/three/examples/jsm/' };

const browser = await chromium.launch({
  executablePath: '/usr/bin/chromium',
  ignoreDefaultArgs: ['--enable-unsafe-swiftshader'],
  args: ['--use-angle=vulkan', '--ignore-gpu-blocklist', '--disable-gpu-driver-bug-workarounds', '--disable-background-networking',
    '--disable-component-update', '--disable-sync', '--disable-quic', '--no-first-run', '--host-resolver-rules=MAP * ~NOTFOUND'],
});
try {
  const page = await browser.newPage();
  await page.route('**', route => {
    const path = new URL(route.request().url()).pathname;
    if (path == '/') return route.fulfill({ contentType: 'text/html', body: `<script type="importmap">${JSON.stringify({ imports })}</script>` });
    const file = path == '/workload.js' ? workload : `${process.env.NODE_PATH}${path}`;
    return fs.existsSync(file) ? route.fulfill({ contentType: 'text/javascript', path: file }) : route.abort();
  });
  await page.goto('http://localhost/');
  const { picture, ...figures } = await page.evaluate(async frames => {
    const [{ WebGLRenderer }, { default: build }] = await Promise.all([import('three'), import('/workload.js')]);
    const renderer = new WebGLRenderer({ antialias: true, preserveDrawingBuffer: true });
    renderer.setSize(1280, 720);
    const gl = renderer.getContext(), times = [];
    let started = performance.now();
    const draw = build(renderer);
    for (let frame = 0; frame <= frames; frame++) {
      draw();
      gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
      times.push(performance.now() - started);
      started = performance.now();
    }
    if (gl.isContextLost()) throw new Error('the context was lost');
    return {
      device: gl.getParameter(gl.getExtension('WEBGL_debug_renderer_info').UNMASKED_RENDERER_WEBGL),
      first_ms: times.shift(),
      frame_ms: times.sort((a, b) => a - b)[frames >> 1],
      picture: renderer.domElement.toDataURL(),
    };
  }, Number(frames));
  fs.writeFileSync(`${result}.png`, Buffer.from(picture.split(',')[1], 'base64'));
  console.log(JSON.stringify(figures));
} finally {
  await browser.close();
}
