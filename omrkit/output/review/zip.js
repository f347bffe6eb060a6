// A ZIP archive of stored files (PKWARE's APPNOTE, section 4.3). The pictures are compressed already.

const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, value) => {
  for (let bit = 0; bit < 8; bit++) value = value & 1 ? 0xedb88320 ^ (value >>> 1) : value >>> 1;
  return value;
});
const ZIP_VERSION = 20;
const MADE_ON_UNIX = 0x300; // unzip takes the names in an archive from MS-DOS, the default, for code page 437
const READABLE_FILE = 0o100644 << 16; // the Unix mode, which then has to be given
const UTF8_NAMES = 0x800;
const FIRST_OF_1980 = 0x21; // the earliest date that the format has

function crc32(bytes) {
  let crc = -1;
  for (let at = 0; at < bytes.length; at++) crc = CRC_TABLE[(crc ^ bytes[at]) & 0xff] ^ (crc >>> 8);
  return ~crc >>> 0;
}

const u16 = (value) => [value & 0xff, (value >>> 8) & 0xff];
const u32 = (value) => [...u16(value), ...u16(value >>> 16)];

/** The archive, as a Blob, of the [name, bytes] pairs that `files` gives. */
function zip(files) {
  const [parts, directory] = [[], []];
  let offset = 0;
  for (const [text, bytes] of files) {
    const name = new TextEncoder().encode(text);
    const entry = [
      ...[ZIP_VERSION, UTF8_NAMES, 0, 0, FIRST_OF_1980].flatMap(u16),
      ...[crc32(bytes), bytes.length, bytes.length].flatMap(u32),
      ...[name.length, 0].flatMap(u16),
    ];
    const header = Uint8Array.from([...u32(0x04034b50), ...entry, ...name]);
    const ending = [...[0, 0, 0].flatMap(u16), ...[READABLE_FILE, offset].flatMap(u32), ...name];
    directory.push(Uint8Array.from([...u32(0x02014b50), ...u16(MADE_ON_UNIX | ZIP_VERSION), ...entry, ...ending]));
    parts.push(header, bytes);
    offset += header.length + bytes.length;
  }
  const size = directory.reduce((sum, entry) => sum + entry.length, 0);
  const counts = [0, 0, directory.length, directory.length].flatMap(u16);
  const end = [...u32(0x06054b50), ...counts, ...u32(size), ...u32(offset), ...u16(0)];
  return new Blob([...parts, ...directory, Uint8Array.from(end)], { type: "application/zip" });
}
