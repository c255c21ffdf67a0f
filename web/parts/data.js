/** What src/present/html/page.c puts into a page: JSON, and packed numbers. */

/** @param {string} id */
const textOf = (id) => document.getElementById(id)?.textContent ?? "";

const data = JSON.parse(textOf("data"));

/** @returns {any} */
export const pageData = () => data;

/** Reads what src/present/html/pack.h packs. */
export class Pack {
  constructor() {
    const text = atob(textOf("pack"));
    this.bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) this.bytes[i] = text.charCodeAt(i);
    this.view = new DataView(this.bytes.buffer);
    this.at = 0;
  }

  get isDone() {
    return this.at >= this.bytes.length;
  }

  byte() {
    return this.bytes[this.at++];
  }

  /** It may have more than the 32 bits that shifts keep. */
  count() {
    let byte = this.bytes[this.at++];
    let value = byte & 127;
    for (let scale = 128; byte > 127; scale *= 128) {
      byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
    }
    return value;
  }

  float() {
    this.at += 4;
    return this.view.getFloat32(this.at - 4, true);
  }

  /**
   * A count, and then so many items.
   * @template Item
   * @param {() => Item} read
   */
  list(read) {
    return Array.from({ length: this.count() }, read);
  }
}
