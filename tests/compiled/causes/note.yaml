name: note
shared: { unused: atomic u32 }
threads:
  poster: exchange(unused, 5);
  reader: text = fetch_add(unused, 0);
observe: [reader.text]
