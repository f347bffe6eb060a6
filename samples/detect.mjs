// Reads one page image with an exported model, in onnxruntime-web:
//
//   npm install onnxruntime-web sharp
//   node detect.mjs MODEL.onnx PAGE.jpg
import { readFile } from "node:fs/promises";
import * as ort from "onnxruntime-web";
import sharp from "sharp";

const LONG_SIDE = 1400; // px
const [modelPath, imagePath] = process.argv.slice(2);

const size = (await sharp(imagePath).metadata()).autoOrient;
const scale = LONG_SIDE / Math.max(size.width, size.height);
const [width, height] = [size.width, size.height].map((side) => Math.round(side * scale));
const [right, bottom] = [width, height].map((side) => -side & 31); // up to a multiple of 32
const pixels = await sharp(imagePath)
  .autoOrient()
  .resize(width, height, { fit: "fill" })
  .extend({ right, bottom, background: "white" })
  .flatten({ background: "white" })
  .greyscale()
  .raw()
  .toBuffer();

const session = await ort.InferenceSession.create(await readFile(modelPath));
const image = new ort.Tensor("uint8", pixels, [1, 1, height + bottom, width + right]);
const { boxes, scores } = await session.run({ image });
for (let row = 0; row < scores.dims[1]; row++) {
  const [checked, unchecked] = scores.data.subarray(2 * row, 2 * row + 2);
  if (checked + unchecked >= 0.5) {
    const bbox = Array.from(boxes.data.subarray(4 * row, 4 * row + 4), (value) => value / scale);
    console.log(JSON.stringify({ bbox, checked: checked > unchecked }));
  }
}
